"""The dashboard on a project with commits and branches, in Chromium."""

import json
import time
from datetime import datetime, timedelta, timezone
from pathlib import Path
from urllib.parse import quote

import pytest
from harness import A, B, receipt, row, run, settings, tree, wait_until
from probes import project, worker
from repository import TESTS, Repository, results
from results import benchmarks, junit, write
from selenium.webdriver.common.action_chains import ActionChains
from selenium.webdriver.common.keys import Keys

KERNELS = {"rope": {"tests": ["rope.*"], "benchmarks": ["rope/*"], "sources": ["src/rope.cc"]},
           "norm": {"tests": ["norm.*"], "checks": ["parity"], "sources": ["src/norm.cc"]}}


class Story:
    """Two hosts. On h, rope/8 gets 15% slower in one commit; later norm breaks there, and then a branch breaks rope."""

    def __init__(self, server):
        soon = (datetime.now(timezone.utc) + timedelta(days=3)).date().isoformat()
        waivers = [{"kernel": "norm", "host": "g", "reason": "a driver's fault", "expires": soon},
                   {"kernel": "rope", "host": "g", "reason": "long ago", "expires": "2020-01-01"}]
        self.repository = Repository.create("repository", "--server", server.address, hosts=["g", "h"], kernels=KERNELS,
                                            waivers=waivers, repository="https://forge.invalid/team/engine.git")
        self.commits = [self.gate(f"Tidy up {n}", 100 + n % 2) for n in range(4)]
        self.step = self.gate("Unroll the loop", 115)
        self.commits += [self.step, *(self.gate(f"Rename {n}", 115 + n % 2) for n in range(3))]
        self.broken = self.gate("Fuse the norm", 115, "norm.a")
        self.head = self.gate("Sort the includes", 116, "norm.a")
        self.repository.git("switch", "-c", "topic")
        self.topic = self.gate("Try a new rope", 115, "norm.a", "rope.b")

    def gate(self, subject, microseconds, *failing):
        self.repository.commit(["src/rope.cc", "src/norm.cc"])
        self.repository.git("commit", "--amend", "--message", subject)
        files = [results([name for name in TESTS if name not in failing], failing), "g" + results()[1:]]
        for host, own in [("h", microseconds), ("g", 50)]:
            files.append(f"{host}={write(Path(f'{host}.json').resolve(), benchmarks(rope_8=own, rope_4096=4000))}")
        self.repository.gate(*files, expect=1 if failing else 0)
        return self.repository.head()


@pytest.fixture
def story(server):
    return Story(server)


def labels(browser, selector, name="ariaLabel"):
    return browser.evaluate("[...document.querySelectorAll(arguments[0])].map(e => e[arguments[1]])", selector, name)


def test_the_front_page_is_main_and_sets_the_new_apart(server, story, browser):
    browser.open(server.url)
    assert browser.text("#verdict") == "Failed" and "main: Sort the includes by test" in browser.text(".verdict")
    assert "CI's gate said failed" in browser.text(".ci")
    assert browser.texts(".strip td.subject")[:3] == ["Sort the includes", "Fuse the norm", "Rename 2"]
    assert browser.texts(".strip td.judged")[:3] == ["failed", "failed", "proven"]
    assert [label for label in labels(browser, ".strip .box") if label.startswith("h:")][:3] == [
        "h: 1 cell failed, inherited or flaky", "h: 1 cell failed, 1 new", "h: nothing blocked"]
    assert labels(browser, ".strip .forge", "href")[0] == f"https://forge.invalid/team/engine/commit/{story.head}"
    assert f"Inherited from {story.broken[:8]}" in browser.text() and "New since" not in browser.text()
    assert "expired" in browser.texts(".list tbody tr")[0] and "3 days left" in browser.texts(".list tbody tr")[1]
    browser.click("button", "Show older")
    assert len(browser.texts(".strip tbody tr")) == 10

    browser.choose("Branch", "topic")
    browser.reload()
    assert browser.texts(".strip td.subject")[:2] == ["Try a new rope", "Sort the includes"]
    new, inherited = browser.texts("section:has(> .blockers)")
    assert new.startswith(f"New since {story.head[:8]}") and "rope" in new and "norm.a" not in new
    assert inherited.startswith("Inherited") and "norm.a" in inherited
    browser.choose("Origin", "new")
    assert browser.texts(".matrix tbody th") == ["rope"]
    browser.click("button", "Show all")
    browser.choose("Host", "g")
    assert browser.texts(".matrix thead th")[1:] == browser.texts(".strip th.on-host") == ["g"]

    browser.emulate(width=360)
    for page in ["", "kernel?id=rope", "coverage"]:
        browser.open(f"{server.url}/{page}")
        assert browser.evaluate("document.documentElement.scrollWidth") <= 360, page


def test_a_plot_has_each_case_and_leads_to_the_commit_of_a_step(server, story, browser):
    browser.open(f"{server.url}/kernel?id=rope&host=h")
    assert browser.texts(".host:first-child .legend li") == ["rope/8", "rope/4096"]
    assert browser.texts(".host figcaption")[0] == f"time / anchor rope/8: 1.16× at {story.head[:8]}"
    assert browser.texts(".steps li") == [f"14% more time at {story.step[:8]} Unroll the loop · rope/8"]
    assert story.topic[:8] not in browser.text(".receipts")
    plot = browser.find(".u-over")
    # The fifth of ten builds.
    ActionChains(browser.driver).move_to_element_with_offset(plot, -plot.size["width"] // 20, 0).click().perform()
    browser.wait_for(f"{story.commits[3][:8]} proven → {story.step[:8]} proven", ".sides")
    assert "rope/8" in browser.text("#slower")

    browser.open(server.url)
    for _ in range(60):
        if browser.evaluate("document.activeElement.innerText") != story.broken[:8]:
            browser.press(Keys.TAB)
    browser.press(Keys.TAB, Keys.TAB, Keys.ENTER)
    browser.wait_for("norm", "#newly-failing")


# The arrow keys lead to the table's cells, and the strip's boxes only repeat their commit's link with a filter.
CONTROLS = """[...document.querySelectorAll('a[href], button, select, input, summary')]
    .filter(e => e.checkVisibility() && !e.disabled && !e.matches('.matrix td a, .strip .box'))"""
NOTE_FOCUS = """const e = document.activeElement, style = getComputedStyle(e);
    if (style.outlineStyle != 'none' || style.boxShadow != 'none') e.hadVisibleFocus = true"""


def test_every_page_works_by_keyboard_alone(server, story, browser):
    def tab_to(selector, text=""):
        for _ in range(100):
            browser.press(Keys.TAB)
            if browser.evaluate("document.activeElement.matches(arguments[0]) && "
                                "document.activeElement.innerText.includes(arguments[1])", selector, text):
                return
        raise AssertionError(f"Tab does not reach {selector} {text}")

    def walk(path):
        wait_until(lambda: browser.evaluate("location.pathname") == path)
        browser.settle()
        browser.evaluate(f"document.addEventListener('keyup', () => {{ {NOTE_FOCUS} }})")
        browser.press(*[Keys.TAB] * (browser.evaluate(f"{CONTROLS}.length") + 15))
        assert browser.evaluate(f"{CONTROLS}.filter(e => !e.hadVisibleFocus).map(e => e.outerHTML)") == [], path

    browser.open(server.url)
    walk("/")
    tab_to("select[name=Branch]")
    browser.press(Keys.ARROW_DOWN)
    browser.wait_for("Try a new rope")
    tab_to(".matrix a.kernel", "rope")
    browser.press(Keys.ARROW_RIGHT, Keys.ARROW_RIGHT, Keys.ENTER)
    walk("/kernel")
    tab_to("a[href*=document]")
    browser.press(Keys.ENTER)
    walk("/document")
    browser.open(f"{server.url}/kernel?id=rope&host=h")
    tab_to(".steps a")
    browser.press(Keys.ENTER)
    browser.wait_for("rope/8", "#slower")
    walk("/compare")
    for name in ["Coverage", "Hosts", "Query"]:
        tab_to("nav a", name)
        browser.press(Keys.ENTER)
        walk(f"/{name.lower()}")
    tab_to(".editor")
    browser.press("a", holding=Keys.CONTROL)
    browser.press("SELECT (6000+7 AS ?x) {}")
    browser.press(Keys.ENTER, holding=Keys.CONTROL)
    browser.wait_for("007", "td")


def test_a_retracted_build_gives_way_and_a_later_change_is_set_against_ci(server, browser):
    repository = Repository.create("repository", "--server", server.address)
    repository.gate(results(), expect=0)
    first, second = repository.head(), repository.commit(["src/rope.cc"])
    repository.gate(results(), expect=0)
    repository.run("ingest", ".", results(TESTS[1:], TESTS[:1]), expect=0)
    browser.open(server.url)
    assert browser.text("#verdict") == "Failed" and "CI's gate said proven" in browser.text(".callout.ci")
    server.run("retract", "--build", second, "--reason", "a bad machine", expect=0)
    browser.wait_for(f"Build {first[:8]}", ".verdict")
    assert f"Latest ({first[:8]})" in browser.text("select[name=Build]")


def test_commits_that_ci_has_not_gated_are_not_hidden(server, browser):
    repository = Repository.create("repository", "--server", server.address)
    repository.gate(results(), expect=0)
    first, second = repository.head(), repository.commit(["src/rope.cc"])
    repository.run("ingest", ".", results(TESTS[1:], TESTS[:1]), expect=0)
    browser.open(server.url)
    assert browser.text(".newer") == f"CI has not yet gated 1 newer commit: {second[:8]} Change already fails."
    assert browser.texts(".strip td.judged") == ["not gated", "proven"]
    repository.commit(["README.md"])
    repository.gate(expect=1)
    browser.wait_for(f"New since {first[:8]}")


def test_branches_with_names_like_others_stay_apart(server, browser):
    repository = Repository.create("repository", "--server", server.address)
    repository.gate(results(), expect=0)
    like_main = repository.head()[:7]
    for branch, failing in [("Fix/Rope", TESTS[:1]), (like_main, TESTS[:1]), ("fix/rope", ())]:
        repository.git("switch", "--create", branch, "main")
        repository.commit(["src/rope.cc"])
        repository.gate(results(TESTS[len(failing):], failing))
    for branch, verdict in [("Fix/Rope", "failed"), (like_main, "failed"), ("fix/rope", "proven")]:
        browser.open(f"{server.url}/?branch={branch}")
        assert browser.text("#verdict").lower() == verdict and browser.texts(".strip td.judged") == [verdict, "proven"]


def test_an_outvoted_rerun_is_no_step(server, browser):
    repository = Repository.create("repository", "--server", server.address, kernels=KERNELS)
    for times in [[100], [101], [100], [150, 100, 101]]:
        repository.commit(["src/rope.cc", "src/norm.cc"])
        files = [f"h={write(Path(f'{n}.json').resolve(), benchmarks(rope_8=each))}" for n, each in enumerate(times)]
        repository.gate(results(), *files, expect=0)
    browser.open(f"{server.url}/kernel?id=rope")
    assert "1.01×" in browser.text("figcaption") and browser.texts(".steps") == []


def test_without_history_too_a_retracted_build_is_not_the_latest(server, browser):
    server.run("ingest", tree("t", settings(), a=receipt(row()), b=receipt(row(cos=0), sha=B)), expect=0)
    server.run("retract", "--build", B, "--reason", "a bad machine", expect=0)
    browser.open(server.url)
    assert browser.text("#verdict") == "Proven" and "Build aaaaaaaa" in browser.text(".verdict")


def test_reused_evidence_names_the_build_that_measured_it(server, story, browser):
    story.repository.git("switch", "main")
    story.repository.commit(["README.md"])
    story.repository.gate(expect=1)
    browser.open(f"{server.url}/kernel?id=rope&host=h")
    assert "reused" in browser.text(".host") and browser.texts("figcaption")[0].endswith(f"at {story.head[:8]}")


def test_a_chosen_baseline_does_not_blame_the_later_of_two_builds(server, browser):
    repository = Repository.create("repository", "--server", server.address)
    repository.gate(results((*TESTS, "rope.c")), expect=0)
    first, second = repository.head(), repository.commit(["src/rope.cc"])
    repository.gate(results(), "--baseline", "none", expect=0)
    third = repository.commit(["src/rope.cc"])
    repository.gate(results(), "--baseline", "none", expect=0)
    browser.open(f"{server.url}/?baseline={first}")
    assert browser.text("#verdict") == "Unproven"
    browser.click("a", "What changed?")
    assert browser.text(".sides") == f"{second[:8]} proven → {third[:8]} proven" and browser.texts(".changes") == []


def test_a_run_shows_its_failed_test_and_what_it_launched(server, browser):
    repository = Repository.create("repository", "--server", server.address, inventory=["*.cu"], hosts=["h"])
    repository.commit({"k.cu": "__global__ void idle() {}"})
    xml = write(Path("out.xml").resolve(), junit(*TESTS[1:], "rope.aa", rope_a="fail"))
    run("run", "--results", "made.xml", *repository.store, "--", "cp", xml, "made.xml", cwd=repository.root, expect=0)
    browser.open(f"{server.url}/kernel?id=rope")
    browser.click(".host a")
    [marked] = browser.texts(".marked")
    assert 'name="a"><failure' in marked and "made.xml" in browser.text(".panes")
    browser.click("nav a", "Coverage")
    assert "0 of 1 function launched" in browser.text() and "idle k.cu not " in browser.text(".list tbody")


def test_names_that_differ_at_the_end_can_be_told_apart(server, browser):
    names = [f"fused_attention_backward_causal_with_rotary_embedding_and_dropout_sm90_hdim{n}" for n in (64, 128)]
    server.run("ingest", tree("t", settings(names)), expect=0)
    for width in (1400, 360):
        browser.emulate(width=width)
        browser.open(server.url)
        ends = ".matrix tbody th span:last-child"
        assert sorted(browser.texts(ends)) == ["hdim128", "hdim64"]
        assert labels(browser, ends, "scrollWidth") == labels(browser, ends, "clientWidth")


def test_the_badge_of_a_mistyped_project_is_no_verdict(server, browser):
    server.run("ingest", tree("t", settings(), a=receipt(row())), "--project", "engine", expect=0)
    assert "kernels: error" in server.http("/badge.svg?project=enigne").text
    assert ": proven" in server.http("/badge.svg?project=engine").text


def ask(browser, server, query):
    browser.driver.get("about:blank")
    browser.open(f"{server.url}/query?build={B}#q={quote(query)}")
    browser.wait_for(" in ", ".results .toolbar")


def test_answers_agree_with_the_gate_warn_of_slips_and_lead_to_their_builds(server, browser):
    wrong = [row("far", parity={"cos": 1.0, "maxdiff": 9.0}), row("found", findings=["race"]), row()]
    names = ["far", "found", "k"]
    server.run("ingest", tree("t", settings(names), a=receipt(*wrong), b=receipt(*map(row, names), sha=B)), expect=0)
    browser.open(f"{server.url}/query")
    browser.click(".examples button", "wrong in the most builds")
    browser.wait_for("2 rows", ".results")
    assert [line[:2] for line in browser.download_csv("Download CSV", "results.csv")] == [
        ["kernel", "builds"], ["far", "1"], ["found", "1"]]

    ask(browser, server, 'SELECT ?kernal FROM kg:latest { [] kg:kernel ?kernel ; kg:state "failed" }')
    assert "nothing gives ?kernal a value; did you mean ?kernel?" in browser.text(".results .callout")
    assert 'kg:state is never "failed"; the nearest is "fail"' in browser.text(".results .callout")

    for query in ['SELECT ?k ?build { ?k kern:parityReceipt [ kern:maxdiff ?d ; kern:sha ?build ] FILTER (?d > 1) }',
                  f'SELECT DISTINCT ?k FROM kg:build:{A} {{ [] kg:kernel ?k ; kg:state "fail" }}']:
        ask(browser, server, query)
        assert browser.texts(".results .callout") == []
        browser.click(".results a", "far")
        assert browser.text(".title") == "far failed"


def test_the_editor_takes_enter_for_a_new_line_and_keeps_its_text_for_each_project(server, browser):
    for name in ("one", "two"):
        server.run("ingest", tree(name, settings([f"of_{name}"])), "--project", name, expect=0)

    def editor(selector):
        return browser.evaluate("[...document.querySelector('.editor').shadowRoot.querySelectorAll(arguments[0])]"
                                ".map(e => e.innerText.trim())", selector)
    browser.open(f"{server.url}/query?project=one")
    browser.click(".editor")
    browser.press("a", holding=Keys.CONTROL)
    browser.press("SELECT ?kernel ?k")
    wait_until(lambda: editor(".cm-tooltip-autocomplete li") == ["?kernel"])
    time.sleep(0.2)  # The editor takes no completion that has only just appeared.
    browser.press(Keys.ENTER, "{ ?kernel sym:name ?k }")
    typed = ["SELECT ?kernel ?k", "{ ?kernel sym:name ?k }"]
    assert editor(".cm-line") == typed
    browser.click("nav a", "Overview")
    browser.click("nav a", "Query")
    assert editor(".cm-line") == typed
    browser.click("button", "Run")
    browser.wait_for("of_one", ".results")
    browser.choose("Project", "two")
    wait_until(lambda: "project=two" in browser.driver.current_url)
    browser.settle()
    assert "of_one" not in browser.text() and "has changed" not in browser.text() and editor(".cm-line") != typed


def test_a_host_says_whether_it_takes_work_and_a_job_shows_its_log_in_lines(server, browser):
    policy = write(Path("policy.yaml"), json.dumps(
        {"schema": "kernelgraph-policy/v1", "deny": [{"capability": "float64", "reason": "it overheats"}]}))
    folder = project()
    write(folder / "steps.h", "#error the first\n#error the second\n")
    with worker(server, "one", "--policy", policy):
        server.run("gate", folder, "--build", A, "--probe")
        browser.open(f"{server.url}/hosts")
        assert "takes work" in browser.text(".machine header") and "float64 denied" in browser.texts(".chips .chip")
        browser.click("summary", "Capabilities")
        [said] = [text for text in browser.texts(".capabilities dd") if "overheats" in text]
        assert said.startswith("denied by policy: it overheats") and "available" not in said
        browser.click(".jobs a", "receipt")
        [log] = labels(browser, ".finding .message", "innerText")
        assert len([line for line in log.splitlines() if "error" in line and " the " in line]) >= 2, log
    browser.open(f"{server.url}/hosts")
    browser.wait_for("takes no work: offline", ".machine header")

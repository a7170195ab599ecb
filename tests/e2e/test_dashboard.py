"""Each page of the dashboard, in Chromium. Any message on its console fails a test."""

import signal
import subprocess
from urllib.parse import quote

import pytest
from harness import A, B, BINARY, ROOT, FileServer, Server, receipt, row, settings, tree, wait_until
from probes import add_kernel, project, worker
from selenium.webdriver.common.keys import Keys
from two_builds import two_builds

MARKUP = "<img src=x onerror=alert(1)>"
KERNELS = ".matrix tbody th"
NAMES = "SELECT ?kernel ?name WHERE { ?kernel a ont:KernelSymbol ; sym:name ?name } ORDER BY ?name"
# Whether anything on the page is drawn in a green.
ANY_GREEN = """[...document.querySelectorAll('body *')].filter(e => e.checkVisibility()).some(e =>
    ['color', 'backgroundColor'].some(part => {
      const [red, green, blue] = getComputedStyle(e)[part].match(/[\\d.]+/g).map(Number);
      return green > red + 8 && green > blue + 8; }))"""


def only_network_errors(browser):
    browser.driver.get("about:blank")
    assert all("Failed to load resource" in message for message in browser.console())


def test_an_empty_server_says_how_to_send_a_receipt_and_shows_it_when_it_comes(server, browser):
    browser.open(server.url)
    assert "kernelgraph run" in browser.text() and "JUnit" in browser.text() and not browser.evaluate(ANY_GREEN)
    words = browser.texts(".command code")[-1].split()
    subprocess.run([BINARY, *words[1:]], cwd=ROOT, check=True, capture_output=True)
    browser.wait_for("Failed", "#verdict")
    assert browser.texts(KERNELS)[:2] == ["softmax", "rope"]
    for page in ["compare", "coverage", "hosts", "query"]:
        browser.open(f"{server.url}/{page}?project=unused")
        assert browser.text() != ""


def test_two_clicks_lead_from_the_verdict_to_the_row_that_failed(server, browser):
    server.run("ingest", two_builds(), expect=0)
    browser.open(server.url)
    assert "2 of 8 kernels fail, and 1 more lacks evidence" in browser.text(".verdict")
    assert browser.texts(".blockers .chip") == ["parity fail", "parity stale", "timing stale"]
    assert browser.texts(KERNELS)[:3] == ["broken", "hopeless", "silenced"]
    browser.click(".matrix td a", "parity")
    assert browser.text(".title") == "broken failed" and "cos 0.5 (needs at least 0.9999)" in browser.text(".host")
    assert browser.texts("figcaption") == ["1 − cosine 0.5 at bbbbbbbb, which fails", "time / baseline 1× at bbbbbbbb"]
    painted = "c => c.getContext('2d').getImageData(0, 0, c.width, c.height).data.some(Boolean)"
    wait_until(lambda: browser.evaluate(f"[...document.querySelectorAll('canvas')].map({painted})") == [True, True])
    assert len(browser.texts(".receipts tbody tr")) == 2
    browser.click(".host a", "b.json row 0")
    browser.reload()
    assert '"kernel": "broken"' in browser.text(".marked") and '"fixed"' not in browser.text(".marked")
    browser.driver.back()
    browser.wait_for("broken failed")


def test_the_build_and_the_filters_survive_a_reload_and_leave_the_verdict_alone(server, browser):
    server.run("ingest", two_builds(), expect=0)
    browser.open(server.url)
    browser.choose("Build", f"build {A}")
    browser.choose("State", "fail")
    browser.find("input[type=search]").send_keys("ed")
    browser.reload()
    assert browser.texts(KERNELS) == ["fixed", "silenced"]
    browser.click("button", "Show all")
    browser.choose("Family", "norm")
    browser.reload()
    assert (browser.texts(KERNELS), browser.text("#verdict")) == (["slower"], "Failed")
    browser.click(".blockers button", "3 kernels")
    assert browser.texts(KERNELS) == ["fixed", "hopeless", "silenced"]
    browser.open(f"{server.url}/?build=nothing")
    assert "This cannot be shown" in browser.text() and not browser.evaluate(ANY_GREEN)
    only_network_errors(browser)


def test_the_keyboard_alone_reaches_a_cell(server, browser):
    server.run("ingest", two_builds(), expect=0)
    browser.open(server.url)
    browser.press("/", "s")
    for _ in range(10):
        if browser.evaluate("document.activeElement.innerText") != "hopeless":
            browser.press(Keys.TAB)
    browser.press(Keys.ARROW_DOWN, Keys.ARROW_RIGHT)
    # An update must not take the focus away.
    server.run("ingest", tree("more", c=receipt(row("steady", cos=0), sha=B)), expect=0)
    browser.wait_for("3 of 8 kernels fail")
    browser.press(Keys.ENTER)
    browser.wait_for("silenced unproven", ".title")


def test_compare_lists_each_kind_of_change(server, browser):
    server.run("ingest", two_builds(), expect=0)
    browser.open(server.url)
    browser.click("a", "What changed?")
    assert browser.texts(".tile") == ["1 Newly failing", "2 No longer measured", "1 Slower", "1 Fixed",
                                      "2 Newly proven", "1 Faster"]
    assert "+15.0%" in browser.text("#slower")
    browser.click("button", "Swap")
    browser.reload()
    assert browser.texts("#newly-failing a") == ["fixed", "silenced"]


def test_probes_show_as_they_run_with_their_hosts_findings_and_baseline(server, browser):
    declared = {"safety_notes": "Reads n words.", "timing": {"sizes": [{"n": 3}]}}
    folder = project(kernels=["a", "unchanged"], **declared)
    server.run("gate", folder, "--build", A, expect=2)
    add_kernel(folder, "a", store="y[i] = x[i] + 1", **declared)
    server.run("gate", folder, "--build", B, "--probe", "--wait", "0s", expect=2)
    browser.open(f"{server.url}/hosts")
    assert "no worker" in browser.text(".machine") and "queued" in browser.text(".jobs td")
    browser.click("nav a", "Overview")
    assert browser.text("#verdict") == "Unproven" and "2 probes queued or running" in browser.text(".verdict")
    assert "timing missing 2 kernels" in browser.text(".blockers")
    browser.click("summary", "Options")
    browser.choose("Baseline", A)
    browser.reload()
    assert "timing missing 1 kernel" in browser.text(".blockers")
    with worker(server):
        browser.wait_for("Failed", "#verdict")
        browser.click(".blockers a")
        assert "fixed case 1, n=3" in browser.text(".finding") and "--replay" in browser.text(".finding .command")
        assert all(words in browser.text("aside") for words in ["const uint* x", "Reads n words.", "a.probe.yaml"])
        browser.click("nav a", "Hosts")
        browser.click("summary", "Capabilities")
        assert "OpenCL C has no bfloat16 type" in browser.text(".capabilities") and "done" in browser.text(".jobs td")
        # The verdict came with the first of two jobs.
        wait_until(lambda: browser.text(".machine header") == "one takes work", seconds=60)
    browser.wait_for("offline", ".machine header")


def test_a_failed_test_leads_to_its_result_file(server, browser):
    folder = tree("tree", settings().replace('"k": {}', '"k": {"tests": ["K.*"], "checks": ["parity"]}'))
    (folder / "tests.xml").write_text("""<testsuite name="K"><testcase classname="K" name="Good"/>
        <testcase classname="K" name="Bad"><failure message="off by one"/></testcase></testsuite>""")
    server.run("gate", folder, f"h={folder}/tests.xml", "--build", A, expect=1)
    browser.open(f"{server.url}/kernel?id=k")
    assert "off by one" in browser.text(".host") and "K.Good" in browser.text(".receipts")
    browser.click(".host a")
    assert '<testcase classname="K" name="Bad">' in browser.text(".marked") and "Good" not in browser.text(".marked")


def test_a_query_tells_of_refused_files(browser):
    with FileServer(tree("tree", settings(), a="{")) as server:
        browser.open(f"{server.url}/query")
        browser.click(".examples button")
        browser.wait_for("files that were refused (1)", ".callout")


def test_a_query_is_completed_marked_where_it_is_wrong_and_linked(server, browser):
    server.run("ingest", two_builds(), expect=0)
    browser.open(f"{server.url}/query")
    browser.click(".examples button")
    browser.wait_for(" in ", ".results .toolbar")

    def editor(selector):
        return browser.evaluate("document.querySelector('.editor').shadowRoot.querySelector(arguments[0])?.innerText",
                                selector)
    browser.click(".editor")
    browser.press("a", holding=Keys.CONTROL)
    browser.press("SELECT ?k { ?k a ont:KernelSy")
    wait_until(lambda: editor(".cm-tooltip-autocomplete li") == "ont:KernelSymbol")
    browser.press("mbol }", Keys.ESCAPE, Keys.END, " ORDER BY ?k")
    browser.press(Keys.ENTER, holding=Keys.CONTROL)
    browser.wait_for("8 rows", ".results")
    browser.reload()
    browser.wait_for("8 rows", ".results")
    browser.click(".results a", "broken")
    assert browser.text(".title") == "broken failed"
    assert browser.console() == []

    browser.open(f"{server.url}/query#q=" + quote("SELECT * {\n ?s ?p ?o } LIMIT many"))
    browser.wait_for("Line 2, column 19", "#query-error")
    assert editor(".cm-lintRange-error") == "many"
    only_network_errors(browser)


def test_names_stay_text_on_every_page_and_in_every_download(server, browser):
    names = [MARKUP, "=1+1", "a&b=[c]*#?"]
    rows = [row(name, host=MARKUP, cos=0.5, case=MARKUP) for name in names]
    server.run("ingest", tree("tree", settings(names, [MARKUP]), a=receipt(sha=A), b=receipt(*rows, sha=B)), expect=0)
    policy = server.http("/").getheader("Content-Security-Policy")
    assert "default-src 'none'" in policy and "script-src 'self';" in policy and "unsafe" not in policy
    for page in ["", f"kernel?id={quote(MARKUP)}", "document?name=evidence/kernels/b.json&row=0", "compare", "hosts",
                 f"query#q={quote(NAMES)}"]:
        browser.open(f"{server.url}/{page}")
        browser.wait_for(MARKUP)
        assert browser.texts("main img") == []
    assert [name for _, name in browser.download_csv("Download CSV", "results.csv")] == [
        "name", MARKUP, "'=1+1", names[2]]
    browser.open(server.url)
    assert {line[0] for line in browser.download_csv("CSV", "cells.csv")} == {"kernel", MARKUP, "'=1+1", names[2]}
    browser.click(f"{KERNELS} a", "a&b")
    assert browser.text(".title") == f"{names[2]} failed"


@pytest.mark.parametrize("page", ["", "kernel?id=k"])
def test_a_server_that_hangs_or_dies_leaves_no_green(server, browser, page):
    server.run("ingest", tree("tree", settings(), a=receipt(row())), expect=0)
    browser.open(f"{server.url}/{page}")
    assert "proven" in browser.text().lower() and browser.evaluate(ANY_GREEN)
    server.process.send_signal(signal.SIGKILL if page else signal.SIGSTOP)
    browser.wait_for("The connection to the server is lost", "#lost")
    assert "proven" not in browser.text().lower() and not browser.evaluate(ANY_GREEN)

    # Another server, with other data under the same sequence number.
    server.kill()
    with Server("other") as other:
        other.run("ingest", tree("tree", settings(), a=receipt(row(cos=0))), expect=0)
    server.data = other.data
    server.start(server.address, server.http_address)
    browser.settle()
    assert "failed" in browser.text().lower() and browser.text("#lost") == ""
    only_network_errors(browser)


def test_every_page_fits_a_phone_and_follows_the_dark(server, browser):
    server.run("ingest", two_builds(), expect=0)
    browser.emulate(width=360, scheme="dark")
    for page in ["", "kernel?id=broken", "document?name=evidence/kernels/b.json&row=0", "compare", "hosts", "query"]:
        browser.open(f"{server.url}/{page}")
        assert browser.evaluate("document.documentElement.scrollWidth") <= 360, page
        assert browser.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(15, 18, 24)"


def test_a_long_matrix_holds_the_rows_in_sight_and_keeps_its_place(server, browser):
    server.run("ingest", tree("tree", settings([f"k{n:03}" for n in range(500)])), expect=0)
    browser.open(server.url)
    for place, kernel in [(1e6, "k499"), (8000, "k270"), (7700, "k245")]:
        browser.evaluate("scrollTo(0, arguments[0])", place)
        browser.wait_for(kernel, KERNELS)
        shown = [int(name[1:]) for name in browser.texts(KERNELS)]
        assert len(shown) < 100 and shown == list(range(shown[0], shown[-1] + 1))
    browser.click(f"{KERNELS} a", "k255")
    browser.driver.back()
    browser.wait_for("k255", KERNELS)


def test_real_checkouts_show_what_the_gate_says(shared, browser):
    with FileServer(shared / "corpus/aprender") as served:
        browser.open(served.url)
        assert browser.text("#verdict") == "Unproven" and len(browser.texts(KERNELS)) == 4
        browser.click(".blockers a", "gx10.json:1:1")
        assert browser.texts(".marked") == ["{"]
        browser.driver.get("about:blank")
    with FileServer(shared / "corpus/fuel/contracts") as served:
        browser.open(f"{served.url}/?state=pass")
        browser.click(f"{KERNELS} a")
        assert "claims pass" in browser.text(".host") and "Entry point" in browser.text("aside")
        browser.click(".list a", "result")
        assert "kernel_revision_hash" in browser.text(".marked")
        browser.driver.get("about:blank")

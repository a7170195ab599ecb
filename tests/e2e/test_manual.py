"""The manual's commands print what it shows, its links lead somewhere, and its flags exist."""

import re
import shutil
from pathlib import Path

import pytest
from harness import ROOT, run
from tutorials import as_shown, copy_of, follow, follow_the_first

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *ROOT.glob("docs/*.md"), *ROOT.glob("examples/*/README.md")]
OPENCL, TRITON = (ROOT / "docs/tutorial-probe.md").read_text().split("## The same for Triton")


def test_gating_tests_ends_with_what_the_readme_shows():
    shown = re.search(r"```text\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1]
    assert follow_the_first().startswith(as_shown(shown, Path()))

    # Only the observer knows which program CTest starts.
    def complaint():
        return run("run", "--", "ctest", "--test-dir", "build", cwd="project", expect=0).stderr

    Path("project/CMakeLists.txt").touch()
    assert "used build/scale_test, which is older than CMakeLists.txt" in complaint()
    follow("```sh\ncmake --build build\n```", Path("project"))
    assert "do not count" not in complaint()
    Path("project/scale.cc").touch()
    assert "used build/scale_test, which is older than scale.cc" in complaint()


def test_probing_a_kernel():
    shutil.copy(ROOT / "examples/probes/invert.cl", ".")
    assert "invert" not in follow(OPENCL, Path.cwd())


@pytest.mark.full
def test_probing_a_triton_kernel(torch_python):
    assert follow(TRITON, copy_of("triton")).startswith("pass")


def test_running_a_server():
    page = (ROOT / "docs/tutorial-server.md").read_text()
    assert "workstation" in follow(page, copy_of("probes"))


def anchors_of(page):
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")
            for title in re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)}


def test_each_link_leads_somewhere_and_the_readme_to_every_page():
    def is_dead(page, path, anchor):
        target = page.parent / path if path else page
        return not target.exists() or (anchor != "" and anchor not in anchors_of(target))

    links = [(page, *link) for page in PAGES for link in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text())]
    assert [f"{page.name}: {path}#{anchor}" for page, path, anchor in links if is_dead(page, path, anchor)] == []
    listed = {ROOT / path for page, path, _ in links if page == PAGES[0]}
    assert set(ROOT.glob("docs/*.md")) - listed == set()


def test_each_command_that_it_shows_has_those_flags():
    commands = re.findall(r"^  ([a-z]+)  ", run("--help", expect=0).stdout, re.MULTILINE)
    known = {command: set(re.findall(r"--[\w-]+", run(command, "--help", expect=0).stdout)) for command in commands}
    known["token"].update(re.findall(r"--[\w-]+", run("token", "create", "--help", expect=0).stdout))
    shown = [(page.name, command, flag) for page in PAGES if page.name != "CHANGELOG.md"
             for command, rest in re.findall(r"kernelgraph ([a-z]+) ([^`#|;&\n]*)", page.read_text())
             if command in known for flag in re.findall(r"--\w[\w-]*", f" {rest}".partition(" -- ")[0])]
    assert len(shown) > 20 and [each for each in shown if each[2] not in known[each[1]]] == []

"""Checkouts as CI and people really have them. Each works or gets a clear error, and none gives an unearned pass."""

import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest
from harness import Server, receipt, report, row, run, states, wait_until
from repository import KERNELS, TESTS, Repository, results
from results import junit, write


@pytest.fixture
def repo():
    """Its first commit is proven."""
    made = Repository.create("repo", "--data", Path("data").resolve())
    made.gate(results(), expect=0)
    return made


def shallow_clone(repo, name):
    repo.git("clone", "--depth=1", repo.root.as_uri(), f"../{name}")
    return Repository(name, *repo.store)


def is_scratch(answer):
    return "+" in answer["build"]


def test_without_the_git_program_a_checkout_is_an_error(repo):
    repo.edit("src/rope.cc")
    bare = {**os.environ, "PATH": "/nowhere", "GITHUB_SHA": repo.head()}
    for flags in [[], ["--build", repo.head()]]:
        assert "git is not installed" in repo.run("gate", ".", results(), *flags, env=bare, expect=4).stderr
    assert repo.gate(results(), "--build", "nightly", env=bare, expect=0)["build"] == "nightly"


def test_a_checkout_that_git_refuses_is_an_error(repo):
    (repo.root / ".git/HEAD").write_text("broken")
    assert "git cannot read the checkout" in repo.run("gate", ".", results(), expect=4).stderr


def test_a_worktree_is_a_checkout_of_its_own(repo):
    repo.git("worktree", "add", "../other", "-b", "topic")
    other = Repository("other", *repo.store)
    sha = other.commit(["src/rope.cc"])
    answer = other.gate(expect=2)
    assert (answer["build"], answer["baseline"]) == (sha, repo.head())
    assert states(answer) == {("rope", "h"): "stale", ("norm", "h"): "pass"}


def test_any_change_to_a_submodule_counts(repo):
    inner = Repository.create("inner")
    repo.git("submodule", "add", inner.root, "vendor/inner")
    repo.commit()
    repo.gate(results(), expect=0)
    within = Repository(repo.root / "vendor/inner")
    within.edit("made-by-the-build.o")
    assert not is_scratch(repo.gate(expect=0))
    names = set()
    for _ in range(2):
        within.edit("flags")
        names.add(repo.gate(expect=2)["build"])
    assert len(names) == 2 and all("+" in name for name in names)
    within.commit()
    repo.commit()
    answer = repo.gate(expect=2)
    assert not is_scratch(answer) and "vendor/inner/ has changed" in answer["cells"][0]["reason"]


def test_a_force_push_neither_reuses_nor_forgets(repo):
    repo.commit(["src/rope.cc"])
    repo.gate(results(), expect=0)
    repo.git("commit", "--amend", "--message=Reworded")
    assert states(repo.gate(expect=2))["rope", "h"] == "stale"
    repo.git("checkout", "--orphan", "rewritten")
    repo.commit()
    repo.git("branch", "-M", "main")
    answer = repo.gate(results(TESTS[1:]), expect=2)
    assert "rope.a" in answer["cells"][0]["reason"]
    assert report("status", *repo.store)["build"] == repo.head()


def test_a_shallow_clone_finds_the_newest_older_build_on_main(repo):
    first = repo.head()
    for _ in range(3):
        repo.commit(["README.md"])
    shallow = shallow_clone(repo, "shallow")
    assert set(states(shallow.gate(expect=2)).values()) == {"missing"}
    assert shallow.gate(results(TESTS[1:]), expect=2)["baseline"] == first


def test_the_client_sends_as_much_ancestry_as_the_store_lacks(repo):
    for _ in range(40):
        repo.git("commit", "--allow-empty", "--message=Nothing")
    assert all(cell["reused"] for cell in repo.gate(expect=0)["cells"])


def test_a_receipt_of_a_commit_that_a_shallow_clone_lacks_is_stale():
    repo = Repository.create("repo", kernels={"k": {"checks": ["parity"], "sources": ["src/rope.cc"]}})
    repo.commit({"evidence/kernels/h.json": receipt(row(), sha=repo.head())})
    repo.gate(expect=0)
    assert "shallow clone" in shallow_clone(repo, "shallow").gate(expect=2)["cells"][0]["reason"]
    repo.edit("src/rope.cc")
    assert "src/rope.cc has changed" in repo.gate(expect=2)["cells"][0]["reason"]


@pytest.mark.parametrize("mark", ["--assume-unchanged", "--skip-worktree"])
def test_an_edit_that_git_status_hides_is_seen(repo, mark):
    repo.git("update-index", mark, "flags")
    assert not is_scratch(repo.gate(expect=0))
    repo.edit("flags")
    assert is_scratch(repo.gate(expect=2))


@pytest.mark.parametrize("path, text, makes_scratch", [
    ("README.md", "more", False), ("out/tests.log", "", False), ("flags", "-O0", True),
    ("evidence/kernels/REQUIRED_HOSTS", "h", True), ("src/rope.cc", "// new", True)])
def test_which_changes_make_a_scratch_build(repo, path, text, makes_scratch):
    write(repo.root / path, text)
    assert is_scratch(repo.gate()) == makes_scratch


def test_a_header_counts_unless_git_ignores_it(repo):
    repo.commit({"src/rope.cc": '#include "new.h"\n#include "made.h"\n', ".gitignore": "made.h\n"})
    repo.edit("src/made.h")
    assert not is_scratch(repo.gate(results(), expect=0))
    repo.edit("src/made.h")
    repo.gate(expect=0)
    repo.edit("src/new.h")
    assert is_scratch(repo.gate(expect=2))


def test_results_and_receipts_of_an_edited_tree_never_reach_its_commit(repo):
    sha = repo.commit(["src/rope.cc"])
    repo.gate(expect=2)
    repo.edit("src/rope.cc")
    repo.run("ingest", results(), "--build", sha, expect=0)
    repo.run("ingest", write(Path("r.json").resolve(), receipt(row("rope", cos=0), sha=sha)), expect=0)
    assert states(repo.gate(expect=1))["rope", "h"] == "fail"
    assert states(report("gate", "--build", sha, *repo.store, expect=2))["rope", "h"] == "stale"


def test_what_was_tested_before_a_commit_may_be_sent_again_after_it(repo):
    repo.edit("src/rope.cc")
    tested = results()
    repo.gate(tested, expect=0)
    repo.commit()
    repo.gate(tested, expect=0)
    repo.commit(["flags"])
    assert set(states(repo.gate(tested, expect=2)).values()) == {"inconclusive"}


def test_a_checkout_cannot_be_sent_as_a_commit_with_another_tree(repo):
    first = repo.head()
    repo.commit(["src/rope.cc"])
    for name in [first, "HEAD~1", first[:10]]:
        assert "differs in src/rope.cc" in repo.run("gate", ".", results(), "--build", name, expect=3).stderr
    same_tree = repo.head()
    repo.commit()
    assert repo.gate(results(), "--build", "HEAD~1", expect=0)["build"] == same_tree


def test_a_stored_name_beats_one_of_gits(repo):
    repo.gate(results(failing=["rope.a"], passing=TESTS[1:]), "--build", "v1", expect=1)
    repo.git("tag", "v1")
    repo.run("gate", "--build", "v1", expect=1)
    run("gate", "--build", "main", *repo.store, expect=0)


def test_a_project_in_a_folder_depends_on_the_whole_repository():
    repo = Repository.create("repo", "--data", Path("data").resolve(), within="ops/gpu")
    repo.gate(results(), expect=0)
    repo.commit(["../../README.md", "src/norm.cc"])
    assert states(repo.gate(expect=2)) == {("rope", "h"): "pass", ("norm", "h"): "stale"}
    repo.commit(["../requirements.lock"])
    assert all("../requirements.lock" in cell["reason"] for cell in repo.gate(expect=2)["cells"][:1])


def test_main_that_is_ahead_of_its_upstream_is_not_main(repo):
    repo.git("clone", repo.root, "../mine")
    mine = Repository("mine", *repo.store)
    mine.commit(["src/rope.cc"])
    mine.gate(results(TESTS[1:], failing=["rope.a"]), expect=1)
    assert report("status", *repo.store)["build"] == repo.head()


@pytest.mark.parametrize("variables, is_main", [
    ({"BUILDKITE_COMMIT": "SHA", "BUILDKITE_BRANCH": "main", "BUILDKITE_PULL_REQUEST": "false"}, True),
    ({"BUILDKITE_COMMIT": "SHA", "BUILDKITE_BRANCH": "main", "BUILDKITE_PULL_REQUEST": "7"}, False),
    ({"BUILD_SOURCEVERSION": "SHA", "BUILD_SOURCEBRANCH": "refs/heads/main"}, True),
    ({"GIT_COMMIT": "SHA", "GIT_BRANCH": "origin/main"}, True),
    ({"CIRCLE_SHA1": "SHA", "CIRCLE_BRANCH": "main"}, True),
    ({"GITHUB_SHA": "SHA", "GITHUB_REF": "refs/tags/main"}, False),
    ({"GITHUB_SHA": "0" * 40, "GITHUB_REF": "refs/heads/main"}, False),
    ({"GITHUB_SHA": "SHA", "GITHUB_HEAD_REF": "main", "GITHUB_EVENT_NAME": "pull_request"}, False)])
def test_ci_variables_place_a_detached_checkout(repo, variables, is_main):
    sha = repo.commit(["src/rope.cc"])
    repo.git("switch", "--detach")
    repo.gate(results(), env=os.environ | {name: value.replace("SHA", sha) for name, value in variables.items()})
    assert (report("status", *repo.store)["build"] == sha) == is_main


def test_a_folder_and_a_server_share_one_log(repo):
    shutil.move("data", repo.root / ".kernelgraph")
    repo.store = ()
    repo.commit({".gitignore": ".kernelgraph\n"})
    repo.gate(results(TESTS[1:]), expect=2)
    with Server(repo.root / ".kernelgraph") as server:
        assert server.report("status")["verdict"] == "unproven"
        repo.gate(results(), expect=0)
        assert server.report("status")["verdict"] == "proven"
    assert "has no log" in run("status", "--data", "mistyped", expect=3).stderr


def test_an_include_of_another_kernels_header_brings_all_of_that_kernel():
    kernels = {**KERNELS, "norm": {**KERNELS["norm"], "sources": ["src/norm.cc", "include/ops/norm.h"]}}
    repo = Repository.create("repo", "--data", Path("data").resolve(), kernels=kernels)
    repo.commit({"src/rope.cc": "#include <ops/norm.h>\n", "include/ops/norm.h": ""})
    repo.gate(results(), expect=0)
    repo.commit(["src/norm.cc"])
    assert set(states(repo.gate(expect=2)).values()) == {"stale"}


def test_a_merge_of_main_brings_its_newer_builds(repo):
    repo.git("branch", "topic")
    newer = repo.commit(["src/norm.cc"])
    repo.gate(results([*TESTS, "rope.new"]), expect=0)
    repo.commit(["README.md"])
    repo.git("switch", "topic")
    repo.commit(["src/rope.cc"])
    repo.git("merge", "--no-edit", "main")
    assert repo.gate(results(), expect=2)["baseline"] == newer
    repo.git("switch", "--force-create", "main")
    repo.gate(expect=2)
    repo.run("gate", "--build", newer, expect=0)
    assert report("status", *repo.store)["build"] == repo.head()


def test_a_late_job_of_an_older_commit_does_not_hide_a_red_main(repo):
    repo.commit(["src/rope.cc"])
    older = shallow_clone(repo, "older")
    repo.commit()
    repo.commit(["src/rope.cc"])
    shallow_clone(repo, "tip").gate(results(TESTS[1:], failing=TESTS[:1]), expect=1)
    older.gate(results(), expect=0)
    assert report("status", *repo.store)["verdict"] == "failed"


def test_a_shallow_merge_request_is_set_against_its_target():
    repo = Repository.create("repo", "--data", Path("data").resolve(), main_branch=["main", "release/*"])
    release = repo.head()
    repo.git("branch", "release/1")
    repo.gate(results(), "--branch", "release/1", expect=0)
    repo.commit(["src/rope.cc"])
    repo.gate(results([*TESTS, "rope.new"]), expect=0)
    repo.git("switch", "--create", "fix", release)
    repo.commit()
    job = {"CI_COMMIT_SHA": repo.commit(["src/rope.cc"]), "CI_MERGE_REQUEST_IID": "1",
           "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "release/1"}
    assert shallow_clone(repo, "job").gate(results(), env=os.environ | job, expect=0)["baseline"] == release


def test_a_jobs_local_branch_does_not_make_it_main(repo):
    main = repo.head()
    job = {"GITHUB_SHA": repo.commit(["src/rope.cc"]), "GITHUB_REF": "refs/heads/feature"}
    repo.gate(results(), env=os.environ | job, expect=0)
    assert report("status", *repo.store)["build"] == main


def test_a_commit_cannot_escape_main_by_keeping_its_checkout_back():
    repo = Repository.create("repo", "--data", Path("data").resolve(),
                             kernels={"rope": {"checks": ["parity"], "tests": "rope.*"}})
    repo.gate(results(), expect=0)
    repo.commit(["src/rope.cc"])
    for paths in [[results(["rope.a"])], ["kernelgraph.yaml"]]:
        assert "were never sent" in repo.run("gate", *paths, expect=2).stdout


def test_a_deleted_source_makes_every_kernel_stale():
    kernels = {**KERNELS, "norm": {**KERNELS["norm"], "sources": ["src/norm*"]}}
    repo = Repository.create("repo", "--data", Path("data").resolve(), kernels=kernels)
    repo.commit({"src/rope.cc": '#include "norm.h"\n', "src/norm.h": ""})
    repo.gate(results(), expect=0)
    repo.git("mv", "src/norm.h", "src/norm_ops.h")
    repo.commit()
    assert set(states(repo.gate(expect=2)).values()) == {"stale"}


def test_the_variables_of_a_hook_do_not_mislead():
    repo = Repository.create("repo", "--data", Path("data").resolve(), within="gpu")
    hook = {"GIT_DIR": str(Path("repo/.git").resolve()), "GIT_INDEX_FILE": ".git/index"}
    assert repo.gate(results(), env=os.environ | hook, expect=0)["build"] == repo.head()


def test_git_ignores_a_new_data_folder(repo):
    repo.store = ("--data", "cache/kernelgraph")
    repo.gate(results(), expect=0)
    assert repo.git("status", "--porcelain") == ""


def edit_after(repo, given, path):
    """The times of files advance in ticks of some milliseconds."""
    written = Path(given.partition("=")[2]).stat().st_ctime_ns
    wait_until(lambda: repo.edit(path) or (repo.root / path).stat().st_mtime_ns > written)


def results_after_clone(repo, folder):
    """In a later tick than the one that made `.git`."""
    made = (repo.root / ".git/config").stat().st_ctime_ns
    path = Path(folder, "left.xml").resolve()
    wait_until(lambda: write(path, junit(*TESTS)).stat().st_ctime_ns > made)
    return f"h={path}"


@pytest.mark.parametrize("has_store", [False, True])
@pytest.mark.parametrize("path, rope, norm", [("src/rope.cc", "inconclusive", "pass"), ("README.md", "pass", "pass"),
                                              ("flags", "inconclusive", "inconclusive")])
def test_a_file_that_an_earlier_run_left_behind_proves_no_changed_kernel(has_store, path, rope, norm):
    repo = Repository.create("repo", *["--data", Path("data").resolve()] * has_store)
    write(repo.root / ".git/info/exclude", "build")
    left = results_after_clone(repo, repo.root / "build")
    edit_after(repo, left, path)
    expected = {("rope", "h"): rope, ("norm", "h"): norm}
    assert states(repo.gate(left)) == expected
    repo.commit()
    assert states(repo.gate(left)) == expected
    if has_store:
        repo.commit(["README.md"])
        assert states(repo.gate()) == expected
    repo.gate(results(), expect=0)


def test_results_that_were_there_before_the_clone_or_came_with_it_count(repo):
    downloaded = results()
    repo.commit({"a.xml": Path(downloaded.partition("=")[2]).read_text()})
    clone = Repository(shallow_clone(repo, "clone").root)
    clone.gate(downloaded, expect=0)
    clone.gate("h=a.xml", expect=0)


def test_results_from_outside_the_checkout_are_doubted_unless_they_may_be_a_download_for_its_commit():
    repo = Repository.create("repo")
    outside = results_after_clone(repo, "build")
    edit_after(repo, outside, "src/rope.cc")
    repo.gate(outside, expect=2)
    repo.commit()
    repo.gate(outside, expect=0)
    later = {**os.environ, "GIT_COMMITTER_DATE": f"{int(time.time()) + 60} +0000"}
    subprocess.run(["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", "commit", "--amend",
                    "--no-edit"], cwd=repo.root, env=later, check=True)
    repo.gate(outside, expect=2)


@pytest.mark.parametrize("change, named", [
    ("git mv -f spare src/rope.cc", "src/rope.cc"),
    ("echo >> src/rope.cc; chmod -R u+w build/", "src/rope.cc"), ("touch conftest.py", "conftest.py")])
def test_a_change_shows_a_file_as_left_behind_whatever_it_does_to_the_times(change, named):
    repo = Repository.create("repo", unrelated={"files": ["spare"]})
    repo.commit({"spare": "other", "test.py": "", ".gitignore": "build"})
    Path("elsewhere").mkdir()
    (repo.root / "build").symlink_to("../elsewhere")
    results_after_clone(repo, "elsewhere")
    left = f"h={repo.root}/build/left.xml"
    repo.gate(left, expect=0)
    subprocess.run(change, shell=True, cwd=repo.root, check=True)
    assert f"{named} has changed since these results" in repo.gate(left, expect=2)["cells"][0]["reason"]


def test_a_retracted_file_stays_so_when_the_times_of_the_checkout_change():
    repo = Repository.create("repo", "--data", Path("data").resolve())
    left = results_after_clone(repo, repo.root / "build")
    repo.gate(left, expect=0)
    repo.run("retract", "left.xml", "--reason", "a failing card", expect=0)
    edit_after(repo, left, "README.md")
    repo.gate(left, expect=2)


def test_changes_from_before_the_tests_are_no_sign_of_a_file_left_behind():
    repo = Repository.create("repo")
    repo.git("rm", "flags")
    repo.edit("src/rope.cc")
    fresh = results_after_clone(repo, repo.root / "build")
    edit_after(repo, fresh, "notes.txt")
    subprocess.run(["chmod", "-R", "u+w", repo.root], check=True)
    repo.gate(fresh, expect=0)
    repo.git("commit", "--all", "--message=Change")
    repo.gate(fresh, expect=0)


def test_an_update_of_a_submodule_shows_a_file_as_left_behind():
    repo, inner = Repository.create("repo"), Repository.create("inner")
    repo.git("submodule", "add", inner.root, "vendor")
    repo.commit()
    left = results_after_clone(repo, repo.root / "build")
    edit_after(repo, left, "vendor/made-by-the-tests")
    repo.gate(left, expect=0)
    Repository(repo.root / "vendor").commit(["flags"])
    repo.git("commit", "--all", "--message=Change")
    assert "vendor/ has changed" in repo.gate(left, expect=2)["cells"][0]["reason"]

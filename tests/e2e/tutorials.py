"""Follows a page as a reader would: it runs each command, and looks for the output that the page shows."""

import contextlib
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import yaml
from harness import BINARY, ROOT, Daemon, next_port

SHOWN_HOST = "pthread-haswell-amd-epyc"
IDENTITY = {f"GIT_{role}_{key}": value for role in ("AUTHOR", "COMMITTER")
            for key, value in [("NAME", "test"), ("EMAIL", "test@example.invalid")]}
GREETINGS = {"serve": "listening on ", "worker": "working for "}


def copy_of(example):
    return shutil.copytree(ROOT / "examples" / example, Path("project").resolve(),
                           ignore=shutil.ignore_patterns("build", ".kernelgraph", "__pycache__"))


def commands_in(block):
    """A line goes on while a quote is open."""
    return re.findall(r"(?:[^'\n]|'[^']*')+", block)


def as_shown(text, folder):
    """With the same names for this machine and for any build."""
    settings = folder / "kernelgraph.yaml"
    hosts = yaml.safe_load(settings.read_text())["hosts"] if settings.exists() else []
    text = text.replace(*hosts, SHOWN_HOST) if len(hosts) == 1 else text
    return re.sub(r"\b[0-9a-f]{8,40}\b", "BUILD", text)


def follow(text, folder, programs=BINARY.parent):
    """Gives the last output."""
    port = next_port()
    text = text.replace(":7433", f":{port}")
    text = text.replace("kernelgraph serve", f"kernelgraph serve --listen 127.0.0.1:{port}")
    environment = {**os.environ, **IDENTITY, "PATH": f"{programs}:{os.environ['PATH']}"}
    output = ""
    with contextlib.ExitStack() as daemons:
        for kind, block in re.findall(r"```(sh|text)\n(.*?)```", text, re.DOTALL):
            if kind == "text":
                assert as_shown(block.rstrip(), folder) in as_shown(output, folder)
            for line in commands_in(block) if kind == "sh" else []:
                if line.startswith("export "):
                    environment.update([line.removeprefix("export ").split("=")])
                elif line.endswith("&"):
                    words = shlex.split(line)[1:-1]
                    words += ["--http", "127.0.0.1:0"] * (words[0] == "serve")
                    daemons.enter_context(Daemon(words, GREETINGS[words[0]], cwd=folder, env=environment))
                else:
                    done = subprocess.run(["bash", "-c", line], cwd=folder, env=environment, capture_output=True,
                                          text=True, check=False)
                    assert str(done.returncode) == (line.partition("# exits with ")[2] or "0"), done
                    output = done.stdout
    return output


def follow_the_first(programs=BINARY.parent):
    folder = copy_of("opencl")
    return as_shown(follow((ROOT / "docs/tutorial-tests.md").read_text(), folder, programs), folder)

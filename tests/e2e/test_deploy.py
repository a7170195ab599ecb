"""A server and a worker run by the command lines and variables of each recipe in deploy/.

Its secrets go where it would have them, below the test's folder. It listens on loopback, and probes on the CPU.
"""

import os
import re
import shlex
import ssl
import subprocess
from collections import namedtuple
from pathlib import Path
from urllib.request import urlopen

import pytest
import yaml
from harness import A, ROOT, Daemon, run
from probes import project

DEPLOY = ROOT / "deploy"

# `secrets` has the name of each by its path.
Process = namedtuple("Process", "arguments variables secrets")


def of_unit(name):
    text = (DEPLOY / "systemd" / name).read_text()
    for specifier, value in {"%d": "/run/credentials", "%i": "h100", "%C": "/var/cache"}.items():
        text = text.replace(specifier, value)
    assert "%I" not in text, "it would turn the host rtx-4090 into rtx/4090"
    settings = re.findall(r"^(\w+)=(.*)", text, re.MULTILINE)
    last = dict(settings)
    environment = (DEPLOY / "systemd" / Path(last["EnvironmentFile"]).name).read_text()
    variables = dict(re.findall(r"^(\w+)=(.*)", environment, re.MULTILINE))
    credentials = [value.split(":")[0] for key, value in settings if key == "LoadCredential"]
    secrets = {f"/run/credentials/{name}": name for name in credentials}
    if "worker" in name:
        # As its settings advise for such a certificate.
        variables["KERNELGRAPH_TLS_CA"] = re.search(r"#KERNELGRAPH_TLS_CA=(.*)", environment)[1]
        secrets[variables["KERNELGRAPH_TLS_CA"]] = "tls.crt"
    return Process(shlex.split(last["ExecStart"].replace("$FLAGS", variables["FLAGS"]))[1:], variables, secrets)


def of_service(name, *overrides):
    service = {}
    for file in ["compose.yaml", *overrides]:
        service |= yaml.safe_load((DEPLOY / "compose" / file).read_text().replace("!reset", ""))["services"][name]
    return Process(service["command"], service["environment"],
                   {f"/run/secrets/{secret}": secret for secret in service["secrets"]})


def pod_of(file):
    return next(yaml.safe_load_all((DEPLOY / "kubernetes" / file).read_text()))["spec"]["template"]["spec"]


def of_pod(file):
    pod = pod_of(file)
    (container,) = pod["containers"]
    volumes = {volume["name"]: volume.get("secret") for volume in pod["volumes"]}
    secrets = {}
    for mount in container["volumeMounts"]:
        if secret := volumes[mount["name"]]:
            keys = ["tls.crt", "tls.key"] if secret["secretName"] == "kernelgraph-tls" else ["token"]
            for item in secret.get("items", [{"key": key, "path": key} for key in keys]):
                secrets[f"{mount['mountPath']}/{item['path']}"] = item["key"]
    return Process(container["args"], {one["name"]: one.get("value", "given") for one in container["env"]}, secrets)


RECIPES = {
    "systemd": lambda: (of_unit("kernelgraph.service"), of_unit("kernelgraph-worker@.service")),
    "compose": lambda: (of_service("server"), of_service("worker")),
    "compose-gpu": lambda: (of_service("server"), of_service("worker", "gpu.yaml")),
    "kubernetes": lambda: (of_pod("server.yaml"), of_pod("worker.yaml")),
}


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    folder = tmp_path_factory.mktemp("certificate")
    command = re.search(r"^openssl req.*?\n```", (ROOT / "docs/deploy.md").read_text(), re.DOTALL | re.MULTILINE)[0]
    subprocess.run(["bash", "-c", command.strip("`")], cwd=folder, check=True, capture_output=True)
    return folder


def start(process, greeting, root, contents, **variables):
    def local(word):
        word = re.sub(r"(^|=)/", rf"\1{root}/", word)
        return re.sub(r"0\.0\.0\.0:\d+", "127.0.0.1:0", word).replace("cuda", "opencl")

    for path, name in process.secrets.items():
        Path(local(path)).parent.mkdir(parents=True, exist_ok=True)
        Path(local(path)).write_text(contents["token" if name.endswith("token") else name])
    own = {name: local(value) for name, value in process.variables.items()}
    assert variables.keys() <= own.keys()
    return Daemon([local(word) for word in process.arguments], greeting, env={**os.environ, **own, **variables})


@pytest.mark.parametrize("recipe", RECIPES)
def test_a_gate_is_measured_with_tokens_and_tls(recipe, certificate, request, tmp_path):
    serving, working = RECIPES[recipe]()
    assert not {"--insecure", "--plaintext"} & {*serving.arguments, *working.arguments}
    host = re.search(r"--host[= ](\S+)", " ".join(working.arguments))[1]
    if "KERNELGRAPH_DATABASE" in serving.variables:
        database = {"KERNELGRAPH_DATABASE": request.getfixturevalue("postgres").new_database()}
        log = ["--database", database["KERNELGRAPH_DATABASE"]]
    else:
        database, log = {}, ["--data", tmp_path / "server/var/lib/kernelgraph"]
    contents = {name: (certificate / name).read_text() for name in ["tls.crt", "tls.key"]}
    contents["ca.crt"] = contents["tls.crt"]
    contents["token"] = run("token", "create", "worker", "--role", "worker", "--host", host, *log, expect=0).stdout
    Path("ci.token").write_text(run("token", "create", "ci", "--role", "read,ingest,probe", *log, expect=0).stdout)

    with start(serving, "listening on ", tmp_path / "server", contents, **database) as server:
        address = server.greeting.split()[-1].replace("127.0.0.1", "localhost")
        url = server.process.stdout.readline().split()[-1].replace("127.0.0.1", "localhost")
        for probe in ["startupProbe", "livenessProbe", "readinessProbe"]:
            path = pod_of("server.yaml")["containers"][0][probe]["httpGet"]["path"]
            urlopen(url + path, context=ssl.create_default_context(cafile=certificate / "tls.crt")).close()
        client = ["--server", address, "--tls-ca", certificate / "tls.crt"]
        assert run("status", *client).returncode != 0
        with start(working, "working for ", tmp_path / "worker", contents, KERNELGRAPH_SERVER=address) as worker:
            run("gate", project(hosts=[host]), "--build", A, "--probe", "--wait", "4m", *client, "--token-file",
                "ci.token", expect=0)
            worker.stop()

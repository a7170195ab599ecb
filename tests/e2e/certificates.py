"""An authority and a server's certificate, made with openssl."""

import subprocess
from pathlib import Path
from types import SimpleNamespace


def certify(folder, name, issuer=None, names=None):
    """NAME.pem and NAME.key: a server's if it has `names`, and else an authority's."""
    stem = Path(folder) / name
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-noenc",
                    "-subj", f"/CN={name}", "-days", "2", "-out", f"{stem}.pem", "-keyout", f"{stem}.key",
                    *(["-CA", issuer.certificate, "-CAkey", issuer.key] if issuer else []),
                    *(["-addext", f"subjectAltName={names}", "-addext", "basicConstraints=CA:FALSE"] if names else [])],
                   check=True, capture_output=True)
    return SimpleNamespace(certificate=Path(f"{stem}.pem"), key=Path(f"{stem}.key"))


def tls_files(folder, names="IP:127.0.0.1"):
    """The authority's file, and the flags of `serve`. An intermediate stands between the two, as is usual."""
    root = certify(folder, "root")
    intermediate = certify(folder, "intermediate", root)
    server = certify(folder, "server", intermediate, names)
    server.certificate.write_text(server.certificate.read_text() + intermediate.certificate.read_text())
    return root.certificate, ["--tls-cert", server.certificate, "--tls-key", server.key]

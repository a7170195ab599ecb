"""Tokens, and the three ways to show one."""

import hashlib
import os
from functools import partial
from types import SimpleNamespace

import grpc
from api import connect
from harness import log_flags, run

ALL_ROLES = "read,ingest,probe,worker,admin"


class Token:
    """Made on the log, as the first one has to be."""

    def __init__(self, data, roles, *flags, name="t"):
        self.data = data
        self.secret = run("token", "create", name, "--role", roles, *flags, *log_flags(data), expect=0).stdout.strip()
        self.id = f"{name}@{hashlib.sha256(self.secret.encode()).hexdigest()[:8]}"
        self.env = {**os.environ, "KERNELGRAPH_TOKEN": self.secret}
        self.headers = {"Authorization": f"Bearer {self.secret}"}

    def revoke(self):
        run("token", "revoke", self.id, *log_flags(self.data), expect=0)
        return self

    def api(self, server):
        """It needs the fixture `generated`."""
        channel = grpc.insecure_channel(server.address)

        def bearing(kind):
            return lambda *arguments, **options: partial(getattr(channel, kind)(*arguments, **options), timeout=120,
                                                         metadata=[("authorization", f"Bearer {self.secret}")])

        kinds = ["unary_unary", "unary_stream", "stream_unary", "stream_stream"]
        return connect(SimpleNamespace(**{kind: bearing(kind) for kind in kinds}))

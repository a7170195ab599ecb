"""The generated client, with its stubs and messages in one namespace."""

from types import SimpleNamespace

import grpc
import pytest


def connect(channel):
    from kernelgraph.v1 import (access_pb2, access_pb2_grpc, ingest_pb2, ingest_pb2_grpc, inspect_pb2, inspect_pb2_grpc,
                                jobs_pb2, jobs_pb2_grpc, query_pb2, query_pb2_grpc, sparql_pb2, sparql_pb2_grpc,
                                types_pb2, worker_pb2, worker_pb2_grpc)
    modules = [access_pb2, ingest_pb2, inspect_pb2, jobs_pb2, query_pb2, sparql_pb2, types_pb2, worker_pb2]
    messages = {name: value for module in modules for name, value in vars(module).items() if name[0].isupper()}
    return SimpleNamespace(channel=channel, write=ingest_pb2_grpc.IngestServiceStub(channel),
                           read=query_pb2_grpc.QueryServiceStub(channel), jobs=jobs_pb2_grpc.JobServiceStub(channel),
                           work=worker_pb2_grpc.WorkerServiceStub(channel),
                           access=access_pb2_grpc.AccessServiceStub(channel),
                           sparql=sparql_pb2_grpc.SparqlServiceStub(channel),
                           inspect=inspect_pb2_grpc.InspectServiceStub(channel), **messages)


def refusal(call, request):
    with pytest.raises(grpc.RpcError) as caught:
        call(request)
    return caught.value.code(), caught.value.details()


def batch(api, documents, **options):
    """The messages of an Ingest, from a dict of texts by name."""
    return iter([api.IngestRequest(options=options),
                 *(api.IngestRequest(document={"name": name, "content": text.encode()})
                   for name, text in documents.items()),
                 api.IngestRequest(commit={})])

"""The same check as softplus.probe.yaml, from a test, and in half too."""

import kernelgraph as kg
import reference
import torch
from softplus import gated_softplus


def test_gated_softplus() -> None:
    kg.check(gated_softplus, reference=reference.gated_softplus, sizes={"n": (1, 2100)},
             args={"x": kg.tensor("n"), "gate": kg.tensor("n", fill="normal")},
             dtypes=[torch.float32, torch.float16], gradients=["x", "gate"])

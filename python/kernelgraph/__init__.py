"""Checks a Triton or PyTorch function against a reference, from a test.

    import kernelgraph as kg

    def test_softmax():
        kg.check(softmax, reference=lambda x: x.softmax(1), sizes={"rows": (1, 8), "cols": (1, 4096)},
                 args={"x": kg.tensor("rows", "cols")})
"""

import pkgutil

from ._check import CheckFailed, CouldNotCheck, check
from ._manifest import Tensor, tensor

# The gRPC messages that a user generates, kernelgraph.v1, lie in another folder of this name.
__path__ = pkgutil.extend_path(__path__, __name__)

__all__ = ["CheckFailed", "CouldNotCheck", "Tensor", "check", "tensor"]

import numpy as np
from kernelgraph_probe import serve
from numpy.typing import NDArray

Floats = NDArray[np.float64]


def rms_norm(input: Floats, weight: Floats, epsilon: float) -> Floats:
    x = input.astype(np.float64)
    normed: Floats = x / np.sqrt(np.mean(x * x, axis=-1, keepdims=True) + epsilon) * weight
    return normed


serve(rms_norm)

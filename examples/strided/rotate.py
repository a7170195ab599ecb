import numpy as np
from kernelgraph_probe import serve
from numpy.typing import NDArray


def rotate_pairs(x: NDArray[np.float32], angles: NDArray[np.float32]) -> NDArray[np.float64]:
    pairs = x.astype(np.float64).view(np.complex128)
    return np.asarray(pairs * np.exp(1j * angles.astype(np.float64))[:, None]).view(np.float64)


serve(rotate_pairs)

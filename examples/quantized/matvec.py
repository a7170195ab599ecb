import numpy as np
from kernelgraph_probe import serve
from numpy.typing import NDArray


def matvec_q4(weights: NDArray[np.void], x: NDArray[np.float32]) -> NDArray[np.float64]:
    pairs = weights["pairs"].astype(np.float64)
    matrix = (np.concatenate([pairs % 16, pairs // 16], axis=-1) - 8) * weights["scale"][..., None]
    return np.asarray(matrix.reshape(len(weights), -1) @ x)


serve(matvec_q4)

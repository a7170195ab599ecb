import numpy as np
from kernelgraph_probe import serve
from numpy.typing import NDArray


def dequantize_q8(quants: NDArray[np.int8], scales: NDArray[np.float32], n: int) -> NDArray[np.float32]:
    return quants * np.repeat(scales, 32)[:n]


serve(dequantize_q8)

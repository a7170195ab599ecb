from typing import Optional

import numpy as np
from kernelgraph_probe import serve
from numpy.typing import NDArray

Floats = NDArray[np.float32]


def scatter_rows(cache: Floats, rows: Floats, slots: NDArray[np.int64], scale: Optional[Floats]) -> Floats:
    cache[slots] = rows if scale is None else rows * scale[:, None]
    return cache


serve(scatter_rows)

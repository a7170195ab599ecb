schema: kernelgraph-probe/v1
kernel: rotate_pairs
cuda: rotate.cu
opencl: rotate.cl
reference: {command: python3 rotate.py}
sizes: {rows: 1..64, cols: 2..512 step 2, pad: 0..9}
derived: {pitch: cols + pad}
where: [rows * pitch <= 16384]
params:
  - {name: x, type: const float*, shape: [rows, cols], strides: [pitch, 1]}
  - {name: y, type: float*, shape: [rows, cols], strides: [pitch, 1], may_alias: x}
  - {name: angles, type: const float*, length: rows, fill: "uniform(-3, 3)"}
  - {name: cols, type: int}
  - {name: pitch, type: int}
launch: {items: [cols / 2, rows], group: [32, 1]}

schema: kernelgraph-probe/v1
kernel: matvec_q4
cuda: matvec.cu
opencl: matvec.cl
reference: {command: python3 matvec.py}
sizes: {rows: 1..200, blocks: 1..64}
derived: {cols: blocks * 32}
records:
  block_q4:
    - {name: scale, type: half, fill: "uniform(-0.1, 0.1)"}
    - {name: pairs, type: uint8_t, count: 16}
params:
  - {name: weights, type: const void*, holds: block_q4, shape: [rows, blocks]}
  - {name: x, type: const float*, length: cols}
  - {name: y, type: float*, length: rows}
  - {name: rows, type: int}
  - {name: cols, type: int}
launch: {items: rows, group: 64}

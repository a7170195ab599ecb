# The kernel by itself, from its source. Its host code sends that to nvcc.
schema: kernelgraph-probe/v1
kernel: rms_norm_kernel
cuda: rms_norm.cu
entry: engine::rms_norm_kernel<T, 1>
variants: {T: [half, bfloat16]}
reference: {command: python3 rms_norm.py}
sizes: {rows: 1..64, hidden: 1..8192}
params:
  - {name: out, type: T*, shape: [rows, hidden]}
  - {name: input, type: const T*, shape: [rows, hidden]}
  - {name: weight, type: const T*, length: hidden}
  - {name: epsilon, type: float, value: 1e-6}
  - {name: hidden, type: int}
launch: {items: rows * 256, group: 256}

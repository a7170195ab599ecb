# The library that ships, with the wrapper's choice of kernel. Run `make` first.
schema: kernelgraph-probe/v1
kernel: rms_norm
library: build/librms_norm.so
call: rms_norm_${T}
covers: [rms_norm_kernel]
variants: {T: [half, bfloat16]}
reference: {command: python3 rms_norm.py}
sizes: {rows: 1..64, hidden: 1..8192}
params:
  - {name: out, type: T*, shape: [rows, hidden]}
  - {name: input, type: const T*, shape: [rows, hidden]}
  - {name: weight, type: const T*, length: hidden}
  - {name: epsilon, type: float, value: 1e-6}
  - {name: rows, type: int}
  - {name: hidden, type: int}

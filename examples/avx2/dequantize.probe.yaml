# Run `make` first.
schema: kernelgraph-probe/v1
kernel: dequantize_q8
library: build/libdequantize.so
call: dequantize_q8
requires: [avx2]
reference: {command: python3 dequantize.py}
sizes: {n: 0..65536}
params:
  - {name: quants, type: const int8_t*, length: n}
  - {name: scales, type: const float*, length: "ceil_div(n, 32)"}
  - {name: out, type: float*, length: n}
  - {name: n, type: int64_t}

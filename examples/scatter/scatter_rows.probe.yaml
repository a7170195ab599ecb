schema: kernelgraph-probe/v1
kernel: scatter_rows
cuda: scatter_rows.cu
opencl: scatter_rows.cl
entry: {cuda: engine::scatter_rows<float>, opencl: scatter_rows}
reference: {command: python3 scatter_rows.py}
sizes: {tokens: 1..64, free: 0..100, width: 1..512}
params:
  - {name: cache, type: float*, shape: [tokens + free, width], fill: normal}
  - {name: rows, type: const float*, shape: [tokens, width]}
  - {name: slots, type: const int64_t*, length: tokens, fill: "distinct(0, tokens + free - 1)"}
  - {name: scale, type: const float*, length: tokens, nullable: true}
  - {name: width, type: int}
launch: {items: tokens * 64, group: 64}

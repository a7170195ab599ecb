schema: kernelgraph-probe/v1
kernel: gated_softplus
python: softplus.py:gated_softplus
reference: {python: "reference.py:gated_softplus"}
sizes: {rows: 1..4, cols: 1..1100}
params:
  - {name: x, type: const float*, shape: [rows, cols], layouts: [contiguous, transposed]}
  - {name: gate, type: const float*, shape: [rows, cols], fill: normal}
  - {name: y, type: float*, shape: [rows, cols], returned: true}
gradients: [x, gate]

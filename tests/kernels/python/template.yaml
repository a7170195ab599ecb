schema: kernelgraph-probe/v1
kernel: twice
python: kernels.py:FUNCTION
reference: {python: "kernels.py:reference"}
sizes: {rows: [1, 3], cols: [1, 33, 100]}
params:
  - {name: x, type: const float*, shape: [rows, cols], fill: normal, layouts: [contiguous, transposed, sliced]}
  - {name: y, type: float*, shape: [rows, cols], returned: true}

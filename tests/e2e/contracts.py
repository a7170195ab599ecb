"""A small contract."""

CONTRACT = """---
provider: {name: ours, backend: Cuda, kernel_source: hand, revision_base: "git:1"}
---
## add
```fkc
kernel: add
entry_point: "ours::add"
accept:
  inputs: [{name: x, dtypes: [F32]}]
cost: {flops: n, class: elementwise}
precision: {max_absolute: 0.01}
```
"""

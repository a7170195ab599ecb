schema: kernelgraph/v1
hosts: [h100]
shapes: [policy.ttl]
kernels:
  rope: {}
  gemm_f64: {tags: [float64]}
  norm_f64: {tags: [float64], hosts: [h100, a100]}

schema: kernelgraph/v1
hosts:
  laptop: {backend: interpreter}
  # h100: {device: "NVIDIA H100*", backend: cuda}
inventory: ["*.py"]

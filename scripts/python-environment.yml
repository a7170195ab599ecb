# The Python of the tests of Triton and PyTorch kernels. Triton's interpreter fails with NumPy 2.4.
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.13.16
  - pytorch-cpu=2.14.1
  - triton=3.6.0
  - numpy=2.3.5
  - pytest=9.1.1
  - pytest-xdist=3.8.0
  - pip=26.2.1

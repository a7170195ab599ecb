"""The Python side of probes and of `kernelgraph run`. The program holds a copy of it, and users import none of it."""

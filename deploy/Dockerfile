# Three images, each made from the .deb: server, opencl-worker and cuda-worker. From the top of the checkout:
#
#   docker build -f deploy/Dockerfile --target server -t kernelgraph-server .

# An image with a CUDA toolkit in /usr/local/cuda. With one that has none, there is no CUDA back end.
ARG TOOLKIT=nvidia/cuda:12.8.1-devel-ubuntu22.04

FROM ${TOOLKIT} AS toolkit
# There, /usr/local/cuda is a link.
RUN mkdir -p /usr/local/cuda && cp -a /usr/local/cuda/. /toolkit

FROM debian:12-slim AS package
WORKDIR /source
COPY scripts/install-packages scripts/packages.txt scripts/
RUN scripts/install-packages build
COPY . .
RUN --mount=type=bind,from=toolkit,source=/toolkit,target=/usr/local/cuda \
    scripts/build && cpack --config build/CPackConfig.cmake -B /package

FROM debian:12-slim AS installed
# Kubernetes has to see by its number that the user is not root.
RUN --mount=type=bind,from=package,source=/package,target=/package \
    useradd --uid 10001 --home-dir /var/lib/kernelgraph kernelgraph \
    && install -d -o kernelgraph -g kernelgraph /var/lib/kernelgraph /var/cache/kernelgraph \
    && apt-get update \
    && apt-get install -y --no-install-recommends /package/kernelgraph_*.deb ca-certificates tini \
    && rm -rf /var/lib/apt/lists/*
WORKDIR /var/lib/kernelgraph
ENTRYPOINT ["tini", "--", "kernelgraph"]

# References are C, C++ or Python.
FROM installed AS compilers
RUN apt-get update \
    && apt-get install -y --no-install-recommends g++ python3-numpy \
    && rm -rf /var/lib/apt/lists/*
ENV KERNELGRAPH_CACHE=/var/cache/kernelgraph

FROM compilers AS opencl-worker
RUN apt-get update \
    && apt-get install -y --no-install-recommends ocl-icd-libopencl1 pocl-opencl-icd \
    && rm -rf /var/lib/apt/lists/*
USER 10001:10001
CMD ["worker", "--backend", "opencl"]

# NVRTC, nvcc and the headers come with the image. The driver comes from the host, by NVIDIA's container toolkit.
FROM compilers AS cuda-worker
COPY --from=toolkit /toolkit /usr/local/cuda
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility \
    LD_LIBRARY_PATH=/usr/local/nvidia/lib64:/usr/local/cuda/lib64
USER 10001:10001
CMD ["worker", "--backend", "cuda"]

FROM installed AS server
USER 10001:10001
EXPOSE 7433 7480
CMD ["--help"]

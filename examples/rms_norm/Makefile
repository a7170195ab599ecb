NVCC ?= nvcc
ARCH ?= native

build/librms_norm.so: rms_norm.cu
	mkdir -p build
	$(NVCC) -arch=$(ARCH) -O2 -lineinfo -shared -Xcompiler -fPIC $< -o $@

build/libdequantize.so: dequantize.c
	mkdir -p build
	$(CC) -O2 -mavx2 -shared -fPIC $< -o $@

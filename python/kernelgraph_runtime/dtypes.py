"""PyTorch's name for each element type of a manifest."""

DTYPES = {
    "int8_t": "int8", "uint8_t": "uint8", "int16_t": "int16", "uint16_t": "uint16", "int32_t": "int32",
    "uint32_t": "uint32", "int64_t": "int64", "uint64_t": "uint64", "bool": "bool", "fp8_e4m3": "float8_e4m3fn",
    "fp8_e5m2": "float8_e5m2", "half": "float16", "bfloat16": "bfloat16", "float": "float32", "double": "float64"}

find_package(pegtl REQUIRED)
find_path(OPENCL_INCLUDE_DIR CL/cl.h REQUIRED)
file(GLOB llvm_folders /usr/lib/llvm-*)
find_path(LIBCLANG_INCLUDE_DIR clang-c/Index.h HINTS ${llvm_folders} PATH_SUFFIXES include REQUIRED)
# Not under the prefix re2, which would mislead the search that gRPC makes for it.
pkg_check_modules(libre2 REQUIRED IMPORTED_TARGET re2)
pkg_check_modules(libelf REQUIRED IMPORTED_TARGET libelf)
pkg_check_modules(libffi REQUIRED IMPORTED_TARGET libffi)

kernelgraph_library(kernels EXCEPT "^builtin/.*/|^backends/cuda/(compiler|cuda_[dlm]|driver|nv[cr]|timed)")
kernelgraph_expose_headers(kernelgraph_kernels ../observers)
file(GLOB builtin_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} builtin/*/*)
kernelgraph_embed(kernelgraph_kernels kernelgraph::kernels::BuiltinFiles ${builtin_files})
kernelgraph_embed(kernelgraph_kernels kernelgraph::kernels::PythonHelpers ../python/helpers/kernelgraph_probe.py
  ../python/helpers/sitecustomize.py)
file(GLOB runtime_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ../python/kernelgraph_runtime/*.py)
kernelgraph_embed(kernelgraph_kernels kernelgraph::kernels::PythonRuntime ${runtime_files})
target_include_directories(kernelgraph_kernels SYSTEM PRIVATE ${LIBCLANG_INCLUDE_DIR} ${OPENCL_INCLUDE_DIR})
target_link_libraries(kernelgraph_kernels
  PUBLIC kernelgraph_base absl::synchronization
  PRIVATE ${CMAKE_DL_LIBS} PkgConfig::libelf PkgConfig::libffi PkgConfig::libre2 taocpp::pegtl Threads::Threads)

# Of the CUDA toolkit the build needs only two headers; the libraries are loaded at run time.
option(KERNELGRAPH_REQUIRE_CUDA "Fail if the CUDA back end cannot be built" OFF)
set(cuda_places HINTS ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda PATH_SUFFIXES include)
find_path(CUDA_DRIVER_INCLUDE_DIR cuda.h ${cuda_places})
find_path(NVRTC_INCLUDE_DIR nvrtc.h ${cuda_places})
# What needs them is a library of its own, so that little else is compiled again once a toolkit is there.
set_source_files_properties(backends/cuda/cuda_backend.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
if(CUDA_DRIVER_INCLUDE_DIR AND NVRTC_INCLUDE_DIR)
  add_library(kernelgraph_cuda STATIC
    backends/cuda/compiler.cc
    backends/cuda/cuda_device.cc
    backends/cuda/cuda_launch.cc
    backends/cuda/cuda_memory.cc
    backends/cuda/driver.cc
    backends/cuda/nvcc.cc
    backends/cuda/nvrtc.cc
    backends/cuda/timed_stream.cc)
  set_target_properties(kernelgraph_cuda PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  kernelgraph_precompiled(kernelgraph_cuda standard)
  kernelgraph_warnings(kernelgraph_cuda)
  kernelgraph_embed(kernelgraph_cuda kernelgraph::kernels::NvrtcHeaders backends/cuda/standard_headers.h.in)
  target_include_directories(kernelgraph_cuda SYSTEM PRIVATE ${CUDA_DRIVER_INCLUDE_DIR} ${NVRTC_INCLUDE_DIR})
  target_compile_definitions(kernelgraph_cuda INTERFACE KERNELGRAPH_WITH_CUDA)
  target_link_libraries(kernelgraph_cuda PRIVATE kernelgraph_kernels)
  target_link_libraries(kernelgraph_kernels INTERFACE $<LINK_ONLY:kernelgraph_cuda>)
  set_source_files_properties(backends/cuda/cuda_backend.cc PROPERTIES COMPILE_DEFINITIONS KERNELGRAPH_WITH_CUDA)
elseif(KERNELGRAPH_REQUIRE_CUDA)
  message(FATAL_ERROR "cuda.h and nvrtc.h were not found; set CUDA_HOME")
else()
  message(STATUS "cuda.h and nvrtc.h were not found: building without the CUDA back end")
endif()

find_package(pegtl REQUIRED)
find_path(OPENCL_INCLUDE_DIR CL/cl.h REQUIRED)
# Not under the prefix re2, which would mislead the search that gRPC makes for it.
pkg_check_modules(libre2 REQUIRED IMPORTED_TARGET re2)
pkg_check_modules(libffi REQUIRED IMPORTED_TARGET libffi)

kernelgraph_library(kernels
  machine.cc
  builtin/builtin.cc
  capability/decide.cc
  capability/feature.cc
  capability/policy.cc
  capability/requirements.cc
  capability/survey.cc
  capability/surveyor.cc
  command/command_process.cc
  cpu/cpu_device.cc
  cuda/image.cc
  cuda/toolkit.cc
  contract/contract.cc
  contract/contract_revision.cc
  contract/markdown.cc
  device/cache_pruning.cc
  device/compile_cache.cc
  device/host_memory.cc
  device/library_function.cc
  device/shared_library.cc
  manifest/baseline.cc
  manifest/command.cc
  manifest/draft.cc
  manifest/elf.cc
  manifest/expression.cc
  manifest/file_set.cc
  manifest/fixed_case.cc
  manifest/implementation.cc
  manifest/library.cc
  manifest/linked_contract.cc
  manifest/manifest.cc
  manifest/parameter.cc
  manifest/reader.cc
  manifest/revision.cc
  manifest/shape.cc
  manifest/size_range.cc
  manifest/variants.cc
  opencl/api.cc
  opencl/events.cc
  opencl/opencl_device.cc
  opencl/program.cc
  probe/case.cc
  probe/comparison.cc
  probe/exchange.cc
  probe/huge_cases.cc
  probe/inputs.cc
  probe/loading.cc
  probe/oracle.cc
  probe/ordered_fills.cc
  probe/parity.cc
  probe/plan.cc
  probe/probe.cc
  probe/receipt.cc
  probe/reference.cc
  probe/result.cc
  probe/sampling.cc
  probe/sanitizer.cc
  probe/sanitizer_log.cc
  probe/shrink.cc
  probe/staging.cc
  probe/timing.cc
  probe/trial.cc
  probe/vacuity.cc
  probe/variant_probe.cc
  reference/host_device.cc
  sandbox/channel.cc
  sandbox/child.cc
  sandbox/confined.cc
  sandbox/executor.cc
  sandbox/fault_handler.cc
  sandbox/sandbox.cc
  sandbox/transfers.cc
  signature/definitions.cc
  signature/kernel_names.cc
  signature/signature.cc
  signature/tokens.cc
  values/array.cc
  values/element_type.cc
  values/npy.cc)
file(GLOB builtin_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} builtin/*/*)
kernelgraph_embed(kernelgraph_kernels kernelgraph::kernels::BuiltinFiles ${builtin_files})
kernelgraph_embed(kernelgraph_kernels kernelgraph::kernels::PythonHelper command/kernelgraph_probe.py)
target_include_directories(kernelgraph_kernels SYSTEM PRIVATE ${OPENCL_INCLUDE_DIR})
target_link_libraries(kernelgraph_kernels
  PUBLIC kernelgraph_base
  PRIVATE ${CMAKE_DL_LIBS} PkgConfig::libffi PkgConfig::libre2 taocpp::pegtl Threads::Threads)

# Of the CUDA toolkit the build needs only two headers; the libraries are loaded at run time.
option(KERNELGRAPH_REQUIRE_CUDA "Fail if the CUDA back end cannot be built" OFF)
set(cuda_places HINTS ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda PATH_SUFFIXES include)
find_path(CUDA_DRIVER_INCLUDE_DIR cuda.h ${cuda_places})
find_path(NVRTC_INCLUDE_DIR nvrtc.h ${cuda_places})
if(CUDA_DRIVER_INCLUDE_DIR AND NVRTC_INCLUDE_DIR)
  target_sources(kernelgraph_kernels PRIVATE
    cuda/compiler.cc
    cuda/cuda_device.cc
    cuda/cuda_launch.cc
    cuda/cuda_memory.cc
    cuda/driver.cc
    cuda/nvcc.cc
    cuda/nvrtc.cc
    cuda/timed_stream.cc)
  kernelgraph_embed(kernelgraph_kernels kernelgraph::kernels::NvrtcHeaders cuda/standard_headers.h.in)
  target_include_directories(kernelgraph_kernels SYSTEM PRIVATE ${CUDA_DRIVER_INCLUDE_DIR} ${NVRTC_INCLUDE_DIR})
  target_compile_definitions(kernelgraph_kernels PUBLIC KERNELGRAPH_WITH_CUDA)
elseif(KERNELGRAPH_REQUIRE_CUDA)
  message(FATAL_ERROR "cuda.h and nvrtc.h were not found; set CUDA_HOME")
else()
  message(STATUS "cuda.h and nvrtc.h were not found: building without the CUDA back end")
endif()

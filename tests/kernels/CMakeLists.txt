kernelgraph_test(kernels
  backends_test.cc
  baseline_test.cc
  capability_test.cc
  cases_test.cc
  checks_test.cc
  comparison_test.cc
  cuda_targets_test.cc
  cuda_test.cc
  draft_test.cc
  layouts_test.cc
  main.cc
  manifest_test.cc
  python_test.cc
  sampling_test.cc
  sanitizer_test.cc
  signature_test.cc
  survey_test.cc
  variants_test.cc)
target_compile_definitions(kernels_test PRIVATE KERNELGRAPH_SOURCE="${PROJECT_SOURCE_DIR}")

if(TARGET kernelgraph_cuda)
  target_link_libraries(kernels_test PRIVATE kernelgraph_cuda)
  add_library(fake_cuda_driver SHARED fake_cuda_driver.cc)
  target_include_directories(fake_cuda_driver SYSTEM PRIVATE ${CUDA_DRIVER_INCLUDE_DIR})
  set_target_properties(fake_cuda_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY fake_cuda)
  kernelgraph_warnings(fake_cuda_driver)
  add_dependencies(kernels_test fake_cuda_driver)
  target_sources(kernels_test PRIVATE cuda_compiler_test.cc cuda_driver_test.cc cuda_machine_test.cc cuda_survey_test.cc)
  target_compile_definitions(kernels_test PRIVATE KERNELGRAPH_FAKE_CUDA="$<TARGET_FILE_DIR:fake_cuda_driver>")

  add_library(fake_cuda_12_4 SHARED fake_cuda_driver.cc)
  target_include_directories(fake_cuda_12_4 SYSTEM PRIVATE ${CUDA_DRIVER_INCLUDE_DIR})
  target_compile_definitions(fake_cuda_12_4 PRIVATE KERNELGRAPH_CUDA_12_4)
  set_target_properties(fake_cuda_12_4 PROPERTIES OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY fake_cuda/12.4)
  add_dependencies(kernels_test fake_cuda_12_4)
endif()

add_subdirectory(launches)

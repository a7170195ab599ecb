find_package(Boost 1.81 CONFIG REQUIRED)
find_package(fmt REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(yaml-cpp REQUIRED)
find_path(RAPIDJSON_INCLUDE_DIR rapidjson/reader.h REQUIRED)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)

kernelgraph_library(base)
target_include_directories(kernelgraph_base SYSTEM PRIVATE ${RAPIDJSON_INCLUDE_DIR})
target_link_libraries(kernelgraph_base
  PUBLIC absl::cleanup absl::flat_hash_map absl::flat_hash_set absl::statusor absl::synchronization absl::time
    Boost::headers fmt::fmt
  PRIVATE ${CMAKE_DL_LIBS} OpenSSL::Crypto PkgConfig::utf8proc Threads::Threads yaml-cpp)
# RapidJSON 1.1.0 adds to a null pointer, to learn that an empty buffer has no room.
set_source_files_properties(json.cc json_writer.cc PROPERTIES COMPILE_OPTIONS -fno-sanitize=pointer-overflow)
# Unless Clang inlines the rare \u escape too, RapidJSON's loop over a string keeps its place in memory and not in
# registers, and parsing takes twice as long.
set_property(SOURCE json.cc APPEND PROPERTY COMPILE_OPTIONS
  "$<$<CXX_COMPILER_ID:Clang>:-mllvm;-inline-cold-callsite-threshold=500>")

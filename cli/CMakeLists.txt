find_package(CLI11 REQUIRED)
find_package(pugixml REQUIRED)

kernelgraph_library(cli_run FOLDERS run USES ontology_tree)

kernelgraph_library(cli EXCEPT "^main.cc|^run/" USES cli_run PRECOMPILED rpc)
kernelgraph_embed(kernelgraph_cli kernelgraph::cli::SchemaFiles
  ../schemas/probe.schema.json ../schemas/settings.schema.json)
target_compile_definitions(kernelgraph_cli PRIVATE KERNELGRAPH_VERSION="${PROJECT_VERSION}")
target_link_libraries(kernelgraph_cli PUBLIC kernelgraph_kernels kernelgraph_server
  PRIVATE CLI11::CLI11 pugixml::pugixml)
# glibc's allocator keeps the gaps that a server's builds leave as they come and go.
if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize=[^ ]*(address|thread)")
  # Static, so that two of its calls can be replaced: see commands/allocator.cc.
  find_library(JEMALLOC_LIBRARY libjemalloc_pic.a REQUIRED)
  # Whole, so that its `new` is taken wherever the C++ library stands in the link.
  target_link_libraries(kernelgraph_cli PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,${JEMALLOC_LIBRARY}>)
endif()
target_link_options(kernelgraph_cli INTERFACE LINKER:--wrap=clock_gettime,--wrap=pthread_cond_init)
# Parsing a few arguments gains nothing from the optimizer, which needs half a minute for CLI11.
set_source_files_properties(commands/flags.cc PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1> SKIP_PRECOMPILE_HEADERS ON)

add_executable(kernelgraph main.cc)
# The loader seeks each symbol in the libraries one by one, and these have most of the symbols.
target_link_options(kernelgraph PRIVATE -lgrpc -lcrypto -lprotobuf -lstdc++ -lsqlite3 -lgrpc++ -lc)
target_link_libraries(kernelgraph PRIVATE kernelgraph_cli)
# Abseil and gRPC name some eighty libraries, and each one that is loaded delays every command.
target_link_options(kernelgraph PRIVATE LINKER:--as-needed)
kernelgraph_warnings(kernelgraph)
add_dependencies(kernelgraph kernelgraph_observers)
set_target_properties(kernelgraph PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

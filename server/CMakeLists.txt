find_package(Boost 1.81 CONFIG REQUIRED)
find_package(CURL REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(PostgreSQL REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(prometheus REQUIRED IMPORTED_TARGET prometheus-cpp-core)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)

kernelgraph_generate(kernelgraph_log_proto MESSAGES log/change.proto log/job_detail.proto)

# The layers, from the lowest up.
kernelgraph_library(server_log FOLDERS log USES base log_proto proto PRECOMPILED rpc)
kernelgraph_library(server_access FOLDERS access ops USES server_log PRECOMPILED rpc)
kernelgraph_library(server_projects FOLDERS projects USES ontology server_access PRECOMPILED rpc)
kernelgraph_library(server_pool FOLDERS pool worker USES server_projects PRECOMPILED rpc)
kernelgraph_library(server_files FOLDERS files USES server_pool PRECOMPILED rpc)
kernelgraph_library(server_queries FOLDERS queries sparql USES server_files PRECOMPILED rpc)
kernelgraph_library(server_ports FOLDERS http rpc USES server_queries PRECOMPILED rpc)
kernelgraph_library(server EXCEPT / USES server_ports PRECOMPILED rpc)
include(dashboard/dashboard.cmake)

# libcurl and libpq themselves are loaded at run time.
target_include_directories(kernelgraph_server_access SYSTEM PRIVATE ${CURL_INCLUDE_DIRS})
target_include_directories(kernelgraph_server_log SYSTEM PRIVATE ${PostgreSQL_INCLUDE_DIRS})
target_link_libraries(kernelgraph_server_log PUBLIC absl::cord absl::synchronization PRIVATE PkgConfig::zstd SQLite::SQLite3)
target_link_libraries(kernelgraph_server_access PUBLIC OpenSSL::SSL PkgConfig::prometheus)
target_link_libraries(kernelgraph_server_ports PRIVATE Boost::headers ZLIB::ZLIB)
# Beast is slow to compile, so no neighbour shares its unit.
set_source_files_properties(http/http_server.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(kernelgraph_server PRIVATE gRPC::grpc++_reflection)

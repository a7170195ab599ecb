find_package(OpenSSL REQUIRED)
find_package(PostgreSQL REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(spdlog REQUIRED)
pkg_check_modules(prometheus REQUIRED IMPORTED_TARGET prometheus-cpp-core)
pkg_check_modules(httplib REQUIRED IMPORTED_TARGET cpp-httplib)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)

kernelgraph_generate(kernelgraph_log_proto MESSAGES log/change.proto log/job_detail.proto)

kernelgraph_library(server
  address.cc
  batch.cc
  catalog.cc
  contract_archive.cc
  declaration_sets.cc
  default_graph.cc
  file_watcher.cc
  follower.cc
  local_probes.cc
  local_project.cc
  next_state.cc
  project.cc
  project_writer.cc
  receipt_registry.cc
  server.cc
  stored_files.cc
  timings.cc
  upload.cc
  access/caller.cc
  access/dial.cc
  access/exposure.cc
  access/grpc_port.cc
  access/guard.cc
  access/host_binding.cc
  access/rate_limiter.cc
  access/rules.cc
  access/secret.cc
  access/tls.cc
  access/tls_diagnosis.cc
  access/token_store.cc
  http/admission.cc
  http/api_routes.cc
  http/badge_route.cc
  http/connection.cc
  http/dashboard_routes.cc
  http/dispatch.cc
  http/http_server.cc
  http/messages.cc
  http/negotiation.cc
  http/operations_routes.cc
  http/route.cc
  http/routes.cc
  http/session_routes.cc
  http/sparql_route.cc
  log/backup.cc
  log/blob.cc
  log/connections.cc
  log/database.cc
  log/job_store.cc
  log/libpq.cc
  log/log.cc
  log/postgres.cc
  log/schema.cc
  log/sqlite.cc
  log/worker_store.cc
  ops/call_interceptor.cc
  ops/events.cc
  ops/pool_metrics.cc
  ops/process_metrics.cc
  ops/project_metrics.cc
  ops/readiness.cc
  ops/requests.cc
  pool/devices.cc
  pool/job_moves.cc
  pool/job_queue.cc
  pool/job_table.cc
  pool/matching.cc
  pool/pool.cc
  pool/roster.cc
  rpc/access_service.cc
  rpc/compare_query.cc
  rpc/contract_messages.cc
  rpc/convert.cc
  rpc/describe_query.cc
  rpc/document_query.cc
  rpc/entrance.cc
  rpc/export_query.cc
  rpc/gate_queries.cc
  rpc/history_query.cc
  rpc/ingest_service.cc
  rpc/inspect_service.cc
  rpc/job_service.cc
  rpc/list_limit.cc
  rpc/list_queries.cc
  rpc/matrix_query.cc
  rpc/pool_queries.cc
  rpc/pool_remarks.cc
  rpc/pulse_query.cc
  rpc/query_context.cc
  rpc/query_service.cc
  rpc/rows_document.cc
  rpc/sparql_service.cc
  rpc/submit_jobs.cc
  rpc/validate_query.cc
  rpc/worker_service.cc
  sparql/endpoint.cc
  sparql/graph_names.cc
  sparql/log_graph.cc
  sparql/project_graphs.cc
  sparql/slips.cc
  window/outline.cc
  window/reach.cc
  window/recall.cc
  window/successors.cc
  window/window.cc
  worker/job_runner.cc
  worker/this_machine.cc
  worker/worker.cc)
kernelgraph_batch_sources(kernelgraph_server)
include(dashboard/dashboard.cmake)
# libpq itself is loaded at run time.
target_include_directories(kernelgraph_server SYSTEM PRIVATE ${PostgreSQL_INCLUDE_DIRS})
target_link_libraries(kernelgraph_server
  PUBLIC kernelgraph_log_proto kernelgraph_ontology kernelgraph_proto absl::synchronization
  PRIVATE gRPC::grpc++_reflection OpenSSL::SSL PkgConfig::httplib PkgConfig::prometheus PkgConfig::zstd
    SQLite::SQLite3 spdlog::spdlog)

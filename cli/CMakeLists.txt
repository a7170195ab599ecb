find_package(CLI11 REQUIRED)
find_package(pugixml REQUIRED)
find_package(spdlog REQUIRED)

kernelgraph_library(cli
  allocator.cc
  backup_command.cc
  client.cc
  command_line.cc
  completion.cc
  completion_command.cc
  contract_report.cc
  current_build.cc
  daemon.cc
  diff_command.cc
  export_command.cc
  flags.cc
  gate_command.cc
  gate_csv.cc
  gate_github.cc
  gate_json.cc
  gate_junit.cc
  gate_markdown.cc
  gate_probing.cc
  gate_text.cc
  hosts_command.cc
  ingest_command.cc
  init_command.cc
  jobs_command.cc
  judging.cc
  log_flags.cc
  missing_tests.cc
  names.cc
  probe_command.cc
  probe_report.cc
  query_command.cc
  report_formats.cc
  retract_command.cc
  revision_command.cc
  schema_command.cc
  serve_command.cc
  status_command.cc
  target.cc
  terminal.cc
  token_command.cc
  validate_command.cc
  why_command.cc
  worker_command.cc)
kernelgraph_batch_sources(kernelgraph_cli)
kernelgraph_embed(kernelgraph_cli kernelgraph::cli::SchemaFiles
  ../schemas/probe.schema.json ../schemas/settings.schema.json)
target_compile_definitions(kernelgraph_cli PRIVATE KERNELGRAPH_VERSION="${PROJECT_VERSION}")
target_link_libraries(kernelgraph_cli PUBLIC kernelgraph_kernels kernelgraph_server
  PRIVATE CLI11::CLI11 pugixml::pugixml spdlog::spdlog)
# Parsing a few arguments gains nothing from the optimizer, which needs half a minute for CLI11.
set_source_files_properties(flags.cc PROPERTIES COMPILE_OPTIONS -O1)

add_executable(kernelgraph main.cc)
target_link_libraries(kernelgraph PRIVATE kernelgraph_cli)
# Abseil and gRPC name some eighty libraries, and each one that is loaded delays every command.
target_link_options(kernelgraph PRIVATE LINKER:--as-needed)
kernelgraph_warnings(kernelgraph)
set_target_properties(kernelgraph PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

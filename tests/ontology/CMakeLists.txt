kernelgraph_test(ontology contracts_test.cc documents_test.cc evidence_test.cc includes_test.cc links_test.cc
  resolve_family_test.cc ${PROJECT_SOURCE_DIR}/kernels/builtin/resolve_family/resolve_family.c
  result_readers_test.cc result_rules_test.cc run_record_test.cc verdicts_test.cc)
set_source_files_properties(${PROJECT_SOURCE_DIR}/kernels/builtin/resolve_family/resolve_family.c
  PROPERTIES SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON)

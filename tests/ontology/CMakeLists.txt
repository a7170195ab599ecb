kernelgraph_test(ontology contracts_test.cc documents_test.cc resolve_family_test.cc result_readers_test.cc result_rules_test.cc verdicts_test.cc
  ${PROJECT_SOURCE_DIR}/kernels/builtin/resolve_family/resolve_family.c)

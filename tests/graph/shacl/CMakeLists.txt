target_sources(graph_test PRIVATE shacl_test.cc w3c_shacl_test.cc)

kernelgraph_test(graph store_test.cc syntax_test.cc triples.cc w3c_syntax_test.cc)
add_subdirectory(sparql)
add_subdirectory(shacl)

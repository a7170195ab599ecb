find_package(pugixml REQUIRED GLOBAL)
target_sources(graph_test PRIVATE
  functions_test.cc limits_test.cc mistakes_test.cc naive.cc parser_test.cc plan_test.cc planned_test.cc random_case.cc
  solutions.cc w3c_test.cc)
target_link_libraries(graph_test PRIVATE pugixml::pugixml)

# For bench/sparql_oracle.py.
add_executable(sparql_cases EXCLUDE_FROM_ALL print_cases.cc random_case.cc)
target_link_libraries(sparql_cases PRIVATE kernelgraph_graph)
kernelgraph_warnings(sparql_cases)

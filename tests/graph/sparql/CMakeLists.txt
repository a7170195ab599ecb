find_package(pugixml REQUIRED GLOBAL)
target_sources(graph_test PRIVATE naive.cc planned_test.cc random_case.cc solutions.cc w3c_test.cc)
target_link_libraries(graph_test PRIVATE pugixml::pugixml)

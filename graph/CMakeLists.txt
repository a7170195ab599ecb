pkg_check_modules(serd REQUIRED IMPORTED_TARGET serd-0)
pkg_check_modules(sord REQUIRED IMPORTED_TARGET sord-0)

kernelgraph_library(graph
  dictionary.cc
  graph.cc
  iri.cc
  model.cc
  rdf_xml.cc
  reader.cc
  relation.cc
  serd_input.cc
  serd_output.cc
  store.cc
  writer.cc
  xml.cc)
target_link_libraries(kernelgraph_graph PUBLIC kernelgraph_base PRIVATE PkgConfig::serd PkgConfig::sord)

add_subdirectory(sparql)
add_subdirectory(shacl)

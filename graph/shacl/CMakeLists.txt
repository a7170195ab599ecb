target_sources(kernelgraph_graph PRIVATE
  classes.cc
  compiler.cc
  constraint_query.cc
  features.cc
  path.cc
  report_graph.cc
  set_components.cc
  shape.cc
  shape_components.cc
  shapes.cc
  shapes_graph.cc
  sparql_component.cc
  spelling.cc
  validator.cc
  value_components.cc)

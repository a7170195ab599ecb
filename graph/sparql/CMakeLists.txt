find_package(OpenSSL REQUIRED GLOBAL)
pkg_check_modules(sparql_needs REQUIRED IMPORTED_TARGET GLOBAL re2 libutf8proc)

target_sources(kernelgraph_graph PRIVATE
  budget.cc
  engine.cc
  parse/expressions.cc
  parse/grammar.cc
  parse/patterns.cc
  parse/reading.cc
  parse/select.cc
  parse/triples.cc
  parser.cc
  plan/conditions.cc
  plan/dataset.cc
  plan/estimates.cc
  plan/explain.cc
  plan/join_block.cc
  plan/join_order.cc
  plan/planner.cc
  query.cc
  result_writer.cc
  run/batch.cc
  run/column_evaluator.cc
  run/evaluator.cc
  run/grouping.cc
  run/key_table.cc
  run/locate.cc
  run/matches.cc
  run/nested.cc
  run/operator.cc
  run/row_operators.cc
  run/scan.cc
  run/sort.cc
  run/table_joins.cc
  run/triples.cc
  run/walk.cc
  spelling.cc
  terms.cc
  values/casts.cc
  values/date_time.cc
  values/decimal.cc
  values/functions.cc
  values/number_functions.cc
  values/operators.cc
  values/regex.cc
  values/string_functions.cc
  values/term_functions.cc
  values/time_functions.cc
  values/value.cc
  variables.cc)
target_link_libraries(kernelgraph_graph PRIVATE absl::inlined_vector OpenSSL::Crypto PkgConfig::sparql_needs)

find_package(pugixml REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)

kernelgraph_library(ontology
  declarations.cc
  evidence.cc
  gate_size.cc
  hosts.cc
  inventory.cc
  kernel.cc
  receipt.cc
  vocabulary.cc
  contracts/claims.cc
  contracts/declared.cc
  contracts/ledger.cc
  documents/document.cc
  documents/evidence_reader.cc
  documents/kernel_finder.cc
  documents/kernel_manifest.cc
  documents/lists.cc
  documents/probe_manifest.cc
  documents/receipt_reader.cc
  documents/receipt_values.cc
  documents/result_paths.cc
  documents/rust_source.cc
  documents/settings.cc
  documents/symbols.cc
  documents/tree.cc
  facts/build_graph.cc
  facts/contract_facts.cc
  facts/fact_graph.cc
  facts/host_facts.cc
  facts/result_facts.cc
  facts/witness_links.cc
  families/families.cc
  families/resolve_family.cc
  policy/policy.cc
  policy/shape_files.cc
  policy/shape_findings.cc
  policy/validation.cc
  results/backend_ops.cc
  results/draft.cc
  results/flashinfer.cc
  results/formats.cc
  results/google_benchmark.cc
  results/junit.cc
  results/nvbench.cc
  results/owners.cc
  results/placement.cc
  results/reader.cc
  results/result.cc
  results/rules.cc
  results/sources.cc
  verdicts/baseline_view.cc
  verdicts/cases.cc
  verdicts/cells.cc
  verdicts/changes.cc
  verdicts/control.cc
  verdicts/copies.cc
  verdicts/file_remarks.cc
  verdicts/gate.cc
  verdicts/measurement.cc
  verdicts/noise.cc
  verdicts/observations.cc
  verdicts/question.cc
  verdicts/result_cases.cc
  verdicts/result_scope.cc
  verdicts/reuse.cc
  verdicts/safety.cc
  verdicts/scope.cc
  verdicts/selection.cc
  verdicts/wants.cc)
kernelgraph_embed(kernelgraph_ontology kernelgraph::ontology::ShippedShapeFiles shapes.ttl)
kernelgraph_embed(kernelgraph_ontology kernelgraph::ontology::VocabularyFiles vocabulary.ttl)
target_link_libraries(kernelgraph_ontology PUBLIC kernelgraph_graph kernelgraph_kernels
  PRIVATE pugixml::pugixml ${CSV_LIBRARY})

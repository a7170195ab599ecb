kernelgraph_library(ontology
  declarations.cc
  evidence.cc
  hosts.cc
  kernel.cc
  receipt.cc
  vocabulary.cc
  contracts/claims.cc
  contracts/declared.cc
  contracts/ledger.cc
  documents/document.cc
  documents/kernel_manifest.cc
  documents/lists.cc
  documents/probe_manifest.cc
  documents/receipt_reader.cc
  documents/receipt_values.cc
  documents/rust_source.cc
  documents/settings.cc
  documents/symbols.cc
  documents/tree.cc
  facts/build_graph.cc
  facts/contract_facts.cc
  facts/fact_graph.cc
  facts/host_facts.cc
  families/families.cc
  families/resolve_family.cc
  policy/policy.cc
  policy/shape_files.cc
  policy/shape_findings.cc
  verdicts/cases.cc
  verdicts/cells.cc
  verdicts/control.cc
  verdicts/gate.cc
  verdicts/measurement.cc
  verdicts/question.cc
  verdicts/safety.cc
  verdicts/scope.cc
  verdicts/selection.cc
  verdicts/wants.cc)
target_sources(kernelgraph_kernels PRIVATE
  ../kernels/contract/contract.cc ../kernels/contract/contract_revision.cc ../kernels/contract/markdown.cc)
kernelgraph_embed(kernelgraph_ontology kernelgraph::ontology::VocabularyFiles vocabulary.ttl)
target_link_libraries(kernelgraph_ontology PUBLIC kernelgraph_graph kernelgraph_kernels)

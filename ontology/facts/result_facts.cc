#include "ontology/facts/result_facts.h"

#include <fmt/core.h>

#include "ontology/results/result.h"
#include "ontology/vocabulary.h"

namespace kernelgraph::ontology {

void DescribeSupport(const ReceiptFile& file, graph::Transaction& transaction) {
  using graph::Term;
  if (file.results == nullptr) return;
  size_t index = 0;
  for (const OperationSupport& support : file.results->support) {
    const std::string subject = InstanceIri("support", fmt::format("{}#{}", file.label, index++));
    const auto add = [&](std::string_view predicate, const Term& object) {
      if (!object.value.empty()) transaction.Add({Term::Iri(subject), Term::Iri(predicate), object});
    };
    add(graph::kRdfType, Term::Iri(kKg("Support")));
    add(kKg("name"), Term::Literal(support.operation));
    add(kKg("case"), Term::Literal(support.parameters));
    add(kKg("available"), Term::Boolean(support.supported));
    add(kKg("host"), Term::Literal(file.context.HostOf(support.device)));
    add(kKg("device"), Term::Literal(support.device));
    add(kKg("backend"), Term::Literal(support.backend));
    add(kKg("build"), Term::Literal(file.build));
    add(kKg("document"), Term::Literal(file.label));
  }
}

}  // namespace kernelgraph::ontology

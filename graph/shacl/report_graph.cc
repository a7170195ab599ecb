#include <fmt/core.h>

#include "graph/shacl/path.h"
#include "graph/shacl/shapes_graph.h"
#include "graph/shacl/validator.h"

namespace kernelgraph::graph::shacl {
namespace {

class ReportWriter {
 public:
  explicit ReportWriter(const ValidationReport& report) : report_(report), terms_(report.snapshot.terms()) {}

  Snapshot Write() && {
    const TermId root = NewNode("ValidationReport");
    graph_.Add({root, Sh("conforms"), graph_.Intern(Term::Boolean(report_.conforms()))});
    for (const Result& result : report_.results) graph_.Add({root, Sh("result"), WriteResult(result)});
    return std::move(graph_).Commit();
  }

 private:
  TermId Sh(std::string_view local) { return graph_.Intern(Term::Iri(std::string(kSh).append(local))); }
  TermId Copy(TermId id) { return graph_.Intern(terms_.View(id, scratch_)); }
  // The zeros keep the results in order where they are written by label.
  TermId NewBlank() { return graph_.Intern(Term::Blank(fmt::format("report{:07}", blanks_++))); }

  TermId NewNode(std::string_view kind) {
    const TermId node = NewBlank();
    graph_.Add({node, graph_.Intern(Term::Iri(kRdfType)), Sh(kind)});
    return node;
  }

  TermId WriteResult(const Result& result) {
    const TermId node = NewNode("ValidationResult");
    const auto add = [&](std::string_view local, TermId object) {
      if (object) graph_.Add({node, Sh(local), Copy(object)});
    };
    add("focusNode", result.focus_node);
    add("value", result.value);
    add("sourceShape", result.source_shape);
    add("sourceConstraint", result.source_constraint);
    add("sourceConstraintComponent", result.component);
    add("resultSeverity", result.severity);
    for (const TermId message : result.messages) add("resultMessage", message);
    if (result.path) graph_.Add({node, Sh("resultPath"), CopyPath(result.path)});
    return node;
  }

  // Each result gets blank nodes of its own. Only what makes the path is followed, which has no cycle.
  TermId CopyPath(TermId path) {
    if (path.kind() != TermKind::kBlank) return Copy(path);
    const TermId copy = NewBlank();
    const auto follow = [&](const std::string& iri) {
      const std::vector<TermId> parts =
          report_.snapshot.graph(report_.shapes_graph).Objects(path, terms_.Find(Term::Iri(iri)));
      for (const TermId part : parts) graph_.Add({copy, graph_.Intern(Term::Iri(iri)), CopyPath(part)});
      return !parts.empty();
    };
    if (follow(fmt::format("{}first", kRdfNamespace))) {
      follow(fmt::format("{}rest", kRdfNamespace));
      return copy;
    }
    for (const auto& [local, kind] : kPathOperators) follow(fmt::format("{}{}", kSh, local));
    return copy;
  }

  const ValidationReport& report_;
  const Dictionary& terms_;
  Transaction graph_;
  std::string scratch_;
  size_t blanks_ = 0;
};

}  // namespace

Snapshot ValidationReport::ToGraph() const { return ReportWriter(*this).Write(); }

}  // namespace kernelgraph::graph::shacl

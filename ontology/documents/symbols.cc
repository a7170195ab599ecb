#include "ontology/documents/symbols.h"

#include <algorithm>

#include "base/status.h"
#include "base/string_map.h"
#include "base/strings.h"
#include "graph/reader.h"
#include "ontology/vocabulary.h"

namespace kernelgraph::ontology {
namespace {

using graph::Term;
using graph::TermId;

std::string Qualified(std::string_view module, std::string_view name) {
  return module.empty() ? std::string(name) : fmt::format("{}::{}", module, name);
}

class KernelFinder {
 public:
  explicit KernelFinder(const graph::Snapshot& symbols) : terms_(symbols.terms()), graph_(symbols.graph()) {}

  std::vector<Kernel> FindAll() && {
    if (attribute_) {
      graph_.Match({.predicate = attribute_}, [&](graph::Triple triple) {
        if (terms_.ValueOf(triple.object) == "kernel") marked_.insert(triple.subject);
      });
    }
    IndexReferences();
    std::vector<Kernel> kernels;
    kernels.reserve(marked_.size());
    for (const TermId symbol : marked_) kernels.push_back(Describe(symbol));
    std::ranges::sort(kernels, [](const Kernel& a, const Kernel& b) {
      return std::tie(a.id, a.term) < std::tie(b.id, b.term);
    });
    return kernels;
  }

 private:
  using Binding = std::pair<TermId, TermId>;  // a contract and an equation

  TermId Iri(std::string_view iri) const { return terms_.Find(Term::Iri(iri)); }

  std::string IdOf(TermId symbol) const {
    const std::string value = terms_.ValueOf(symbol);
    return symbol.kind() == graph::TermKind::kBlank ? "_:" + value : SymbolId(value);
  }

  Claim ClaimOf(TermId symbol, TermId predicate) const {
    Claim claim;
    for (const TermId object : graph_.Objects(symbol, predicate)) {
      const std::string text = terms_.ValueOf(object);
      claim.affirmed |= text == "true";
      claim.denied |= AsciiLower(text) == "false" || text == "0";
    }
    return claim;
  }

  std::vector<Binding> BindingsOf(TermId symbol) const {
    std::vector<Binding> bindings;
    for (const TermId contract : graph_.Objects(symbol, implements_)) {
      for (const TermId equation : graph_.Objects(symbol, equation_))
        bindings.emplace_back(contract, equation);
    }
    return bindings;
  }

  void KeepFirstByIri(TermId candidate, TermId& first) const {
    if (!first || terms_.ValueOf(candidate) < terms_.ValueOf(first)) first = candidate;
  }

  void IndexReferences() {
    for (const TermId symbol : graph_.Subjects(type_, symbol_class_)) {
      if (marked_.contains(symbol) || !ClaimOf(symbol, resolved_).affirmed) continue;
      for (const Binding& binding : BindingsOf(symbol)) KeepFirstByIri(symbol, references_[binding]);
    }
  }

  Kernel Describe(TermId symbol) const {
    Kernel kernel{.id = IdOf(symbol), .term = symbol, .checks = DefaultChecks()};
    for (const TermId name : graph_.Objects(symbol, name_)) {
      kernel.names.insert(terms_.ValueOf(name));
      for (const TermId module : graph_.Objects(symbol, module_)) {
        kernel.names.insert(Qualified(terms_.ValueOf(module), terms_.ValueOf(name)));
      }
    }
    kernel.names.erase("");
    if (graph_.Contains({symbol, type_, symbol_class_})) kernel.resolved = ClaimOf(symbol, resolved_);
    kernel.unsafe_free = ClaimOf(symbol, unsafe_free_);
    kernel.bounds_checked = ClaimOf(symbol, bounds_checked_);
    for (const Binding& binding : BindingsOf(symbol)) {
      if (const TermId* reference = FindOrNull(references_, binding))
        KeepFirstByIri(*reference, kernel.reference_term);
    }
    if (kernel.reference_term) kernel.reference = IdOf(kernel.reference_term);
    return kernel;
  }

  const graph::Dictionary& terms_;
  const graph::Graph& graph_;
  const TermId type_ = Iri(graph::kRdfType);
  const TermId symbol_class_ = Iri(kOnt("Symbol"));
  const TermId attribute_ = Iri(kSym("attribute"));
  const TermId resolved_ = Iri(kSym("resolved"));
  const TermId name_ = Iri(kSym("name"));
  const TermId module_ = Iri(kSym("module"));
  const TermId implements_ = Iri(kSym("implements"));
  const TermId equation_ = Iri(kSym("equation"));
  const TermId unsafe_free_ = Iri(kSym("unsafeFree"));
  const TermId bounds_checked_ = Iri(kSym("boundsChecked"));
  absl::flat_hash_set<TermId> marked_;
  absl::flat_hash_map<Binding, TermId> references_;
};

}  // namespace

std::string KernelSymbol::Id() const { return Qualified(module, name); }

absl::Status SymbolGraph::Read(const Document& document, std::vector<Problem>& warnings) {
  graph::ReadOptions options{.blank_prefix = fmt::format("d{}_", documents_++)};
  if (AsciiLower(document.name).ends_with(".nt")) {
    options.syntax = graph::Syntax::kNTriples;
  } else {
    options.base_iri = InstanceIri("document", document.name);
  }
  size_t dropped = 0;
  KG_RETURN_IF_ERROR(
      Settle(graph::ReadRdf(document.name, document.bytes, options, [&](const graph::Statement& statement) {
        if (!IsDerived(statement)) return Stage(statement);
        ++dropped;
        return absl::OkStatus();
      })));
  if (dropped > 0) {
    // The sink's error is how the reader tells the place of a statement.
    const std::string warning = fmt::format("dropped {} that only kernelgraph may state; is this an export?",
                                            Counted(dropped, "derived fact"));
    warnings.push_back(Problem::From(graph::ReadRdf(document.name, document.bytes, options,
                                                    [&](const graph::Statement& statement) {
                                                      return IsDerived(statement)
                                                                 ? absl::InvalidArgumentError(warning)
                                                                 : absl::OkStatus();
                                                    }),
                                     document.name));
  }
  return absl::OkStatus();
}

absl::Status SymbolGraph::Add(const KernelSymbol& kernel) {
  absl::Status outcome;
  const auto state = [&](const std::string& subject, std::string_view predicate, const Term& object) {
    outcome.Update(Stage({Term::Iri(subject), Term::Iri(predicate), object}));
  };
  const std::string contract =
      InstanceIri("contract", kernel.contract.empty() ? kernel.name : kernel.contract);
  const auto declare = [&](const std::string& name) {
    std::string symbol = InstanceIri("symbol", Qualified(kernel.module, name));
    state(symbol, graph::kRdfType, Term::Iri(kOnt("Symbol")));
    state(symbol, kSym("name"), Term::Literal(name));
    state(symbol, kSym("resolved"), Term::Boolean(true));
    state(symbol, kSym("implements"), Term::Iri(contract));
    state(symbol, kSym("equation"), Term::Literal(kernel.equation.empty() ? kernel.name : kernel.equation));
    if (!kernel.module.empty()) state(symbol, kSym("module"), Term::Literal(kernel.module));
    return symbol;
  };
  state(contract, graph::kRdfType, Term::Iri(kOnt("Contract")));
  const std::string symbol = declare(kernel.name);
  state(symbol, kSym("attribute"), Term::Literal("kernel"));
  if (kernel.unsafe_free) state(symbol, kSym("unsafeFree"), Term::Boolean(*kernel.unsafe_free));
  if (kernel.bounds_checked) state(symbol, kSym("boundsChecked"), Term::Boolean(*kernel.bounds_checked));
  if (!kernel.reference.empty()) declare(kernel.reference);
  return Settle(outcome);
}

absl::Status SymbolGraph::AddContracts(std::span<const std::string> ids) {
  absl::Status outcome;
  for (const std::string& id : ids) {
    outcome.Update(Stage(
        {Term::Iri(InstanceIri("contract", id)), Term::Iri(graph::kRdfType), Term::Iri(kOnt("Contract"))}));
  }
  return Settle(outcome);
}

graph::Snapshot SymbolGraph::Commit() {
  graph::Snapshot snapshot = std::move(transaction_).Commit();
  transaction_ = graph::Transaction(snapshot);
  return snapshot;
}

absl::Status SymbolGraph::Stage(const graph::Statement& statement) {
  static const std::string kSymbolClass = kOnt("Symbol");
  static const std::string kContractClass = kOnt("Contract");
  const TermId subject = transaction_.Intern(statement.subject);
  staged_.push_back(
      {subject, transaction_.Intern(statement.predicate), transaction_.Intern(statement.object)});
  if (statement.predicate.value != graph::kRdfType) return absl::OkStatus();
  const bool is_symbol = statement.object == Term::Iri(kSymbolClass);
  if (!is_symbol && statement.object != Term::Iri(kContractClass)) return absl::OkStatus();

  const auto other = is_symbol ? &Types::contracts : &Types::symbols;
  if ((types_.*other).contains(subject) || (staged_types_.*other).contains(subject)) {
    return InvalidArgument("<{}> is both an ont:Symbol and an ont:Contract", statement.subject.value);
  }
  (is_symbol ? staged_types_.symbols : staged_types_.contracts).insert(subject);
  return absl::OkStatus();
}

absl::Status SymbolGraph::Settle(absl::Status outcome) {
  if (outcome.ok()) {
    for (const graph::Triple triple : staged_) transaction_.Add(triple);
    types_.symbols.merge(staged_types_.symbols);
    types_.contracts.merge(staged_types_.contracts);
  }
  staged_.clear();
  staged_types_ = {};
  return outcome;
}

std::vector<Kernel> KernelsIn(const graph::Snapshot& symbols) { return KernelFinder(symbols).FindAll(); }

}  // namespace kernelgraph::ontology

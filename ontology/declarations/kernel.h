// Kernels and contracts, as all declarations together describe them.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "ontology/declarations/check.h"
#include "ontology/declarations/result_rules.h"

namespace kernelgraph::kernels {
struct Contract;
struct Manifest;
}  // namespace kernelgraph::kernels

namespace kernelgraph::ontology {

struct Thresholds {
  double cos = 0.9999;     // the least that passes
  double maxdiff = 0.001;  // its size has to be below this, or zero
  double ratio = 1.2;      // the largest time over baseline that passes
};

// What declarations say of one property. They may say both yes and no, or nothing.
struct Claim {
  bool affirmed = false;
  bool denied = false;
};

struct Exemption {
  std::string file;
  std::string reason;
  // Hand-written PTX is exempt from safety too, and needs no row.
  bool hand_written_ptx = false;
};

struct NotApplicable {
  std::vector<std::string> hosts;
  std::string reason;
  std::string fallback;  // a kernel's id, or empty
};

// A function as a document other than RDF names it. ontology/facts states it in the graph.
struct Symbol {
  std::string module;  // may be empty
  std::string name;
  std::string reference;  // the name of a symbol in the same module, or empty
  std::string contract;   // if empty, the name
  std::string equation;   // likewise
  std::optional<bool> unsafe_free;
  std::optional<bool> bounds_checked;

  // "module::name", or the name alone.
  std::string Id() const;
  std::string ContractIri() const;
  const std::string& Equation() const { return equation.empty() ? name : equation; }
  // Of one that has a `reference`.
  Symbol Reference() const;
};

// A function that a device runs.
struct KernelFunction {
  std::string file;      // from the root of the tree; empty for an entry
  std::string name;      // empty for any whose name a macro decides
  std::string backend;   // empty if it is not known
  size_t overloads = 1;  // of this name in this file; only the inventory counts them

  // Triton has no back end of its own.
  bool RunsOn(std::string_view other) const {
    return backend.empty() || backend == other ||
           (backend == kTriton && (other == "cuda" || other == "interpreter"));
  }

  static constexpr std::string_view kTriton = "triton";

  auto operator<=>(const KernelFunction&) const = default;
};

// What has cells.
struct Declared {
  std::string id;
  std::string node;             // in the graph: an IRI, or `_:` and a blank node's label
  std::set<std::string> names;  // by which a row or a user may call it
  std::set<Check> checks;
  std::set<std::string> tags;
};

// One `fkc` block. It is no symbol, and no row can name it.
struct DeclaredContract : Declared {
  std::shared_ptr<const kernels::Contract> contract;
};

struct Kernel : Declared {
  // With the default checks.
  static Kernel Of(Symbol symbol);

  std::optional<Symbol> symbol;  // absent if RDF alone declares it
  // Without `resolved.affirmed` it is no kernel to the v1 facts, and no row can name it.
  Claim resolved;
  Claim unsafe_free;
  Claim bounds_checked;
  std::string safety_hint;  // why safety is not known

  // Its reference is another symbol that shares one of each.
  std::set<std::string> contract_iris;
  std::set<std::string> equations;
  std::string reference;  // a symbol's id, or empty
  std::string reference_node;

  std::set<std::string> hosts;  // its own; if empty, the project's are required
  std::set<std::string> entries;
  // Its entries, those that its `sources` define, and those of the `inventory` that it covers. Sorted.
  std::vector<KernelFunction> functions;
  std::string authoring = "oxide";
  std::string revision;  // empty if it has none
  // It includes files that its revision does not cover, so no row of another build is reused.
  bool has_outside_sources = false;
  // Its sources and what they include, with all of any kernel that alone owns one of those.
  std::set<std::string> files;
  // The file in which the inventory found it, if no declaration covers it.
  std::string forgotten_in;
  Thresholds thresholds;
  std::optional<Exemption> exemption;
  std::vector<NotApplicable> not_applicable;
  // How to measure it; null unless a probe manifest declares it.
  std::shared_ptr<const kernels::Manifest> probe;
  std::optional<uint32_t> max_registers;
  ResultRules results;

  // The contract that it implements, or null.
  std::shared_ptr<const kernels::Contract> contract;

  // The rule that covers the host, or null.
  const NotApplicable* NotApplicableOn(const std::string& host) const;
};

}  // namespace kernelgraph::ontology

#include "ontology/facts/fact_graph.h"

#include <fmt/core.h>

#include "kernels/contract/contract.h"
#include "kernels/manifest/manifest.h"
#include "ontology/declarations/kernel.h"
#include "ontology/declarations/vocabulary.h"
#include "ontology/facts/description.h"
#include "ontology/verdicts/measurement.h"

namespace kernelgraph::ontology {
namespace {

void DescribeOperands(const std::string& id, std::string_view role,
                      std::span<const kernels::Contract::Operand> operands, Description& contract,
                      graph::Transaction& transaction) {
  int64_t position = 0;
  for (const auto& [name, dtypes, dtype_rule] : operands) {
    Description operand(transaction, "operand", fmt::format("{}#{}#{}", id, role, position));
    contract.Link(role, operand.subject());
    operand.Type("Operand");
    operand.Link("position", graph::TermId::Integer(position++));
    operand.Text("name", name);
    operand.Text("dtypeRule", dtype_rule);
    for (const std::string& dtype : dtypes) operand.Text("dtype", dtype);
  }
}

void DescribeContract(const DeclaredContract& contract, graph::Transaction& transaction) {
  const kernels::Contract& read = *contract.contract;
  Description facts(transaction, "contract", contract.id);
  facts.Type(kOnt, "Contract");
  facts.Text("name", read.name);
  facts.Text("document", read.file);
  facts.Text("revision", kernels::FormatRevision(read.revision));
  facts.Truth("registrable", read.registrable);
  facts.Text("provider", read.provider);
  facts.Text("backend", read.backend);
  facts.Text("kernelSource", read.kernel_source);
  facts.Text("op", read.op);
  facts.Text("entry", read.entry_point);
  facts.Text("determinism", read.determinism);
  facts.Text("flops", read.cost.flops);
  facts.Text("bytesMoved", read.cost.bytes_moved);
  facts.Text("costClass", read.cost.kind);
  facts.Text("costProvenance", read.cost.provenance);
  for (const std::string& dtype : read.AcceptedDtypes()) facts.Text("dtype", dtype);
  for (const std::string& tag : contract.tags) facts.Text("tag", tag);
  for (const Check check : contract.checks) facts.Text("requiredCheck", NameOf(check));
  for (const auto& [name, bound] : read.claims) {
    facts.Text("claim", name);
    if (name == kernels::kMaxUlp) facts.Number("maxUlp", bound);
    if (name == kernels::kMaxRelative) facts.Number("maxRelative", bound);
    if (name == kernels::kMaxAbsolute) facts.Number("maxAbsolute", bound);
  }
  DescribeOperands(contract.id, "input", read.inputs, facts, transaction);
  DescribeOperands(contract.id, "output", read.outputs, facts, transaction);
}

void DescribeLedger(const EvidenceFile& ledger, graph::Transaction& transaction) {
  size_t index = 0;
  for (const Verification& result : ledger.ledger()) {
    Description facts(transaction, "verification", fmt::format("{}#{}", ledger.id, index++));
    facts.Type("Verification");
    facts.Text("document", ledger.id);
    facts.Text("revision", kernels::FormatRevision(result.revision));
    facts.Text("backend", result.backend);
    facts.Text("claim", result.claim);
    facts.Text("result", result.result);
    facts.Number("bound", result.bound);
    for (const std::string& dtype : result.dtypes) facts.Text("dtype", dtype);
  }
}

}  // namespace

FactGraph::FactGraph(const Declarations& declarations)
    : declarations_(&declarations),
      owners_(*declarations_),
      committed_(declarations_->graph),
      transaction_(committed_),
      terms_{Iri(graph::kRdfType), Iri(kKern("Receipt")),       Iri(kKern("parityReceipt")),
             Iri(kKern("cos")),    Iri(kKern("maxdiff")),       Iri(kKern("oxideUs")),
             Iri(kKern("ptxUs")),  Iri(kKern("registerBudget"))},
      tallies_(declarations_->kernels.size()) {
  transaction_.Add({Iri(kOnt("KernelSymbol")), Iri(graph::kRdfsSubClassOf), Iri(kOnt("Symbol"))});
  for (size_t i = 0; i < tallies_.size(); ++i) {
    const Kernel& kernel = declarations.kernels[i];
    tallies_[i].kernel = transaction_.Intern(TermOfNode(kernel.node));
    if (kernel.symbol) DescribeSymbol(*kernel.symbol, /*is_kernel=*/true);
    for (const KernelFunction& function : kernel.functions) {
      if (!function.name.empty()) AddText(tallies_[i].kernel, kKg("function"), function.name);
    }
    if (kernel.resolved.affirmed) DescribeKernel(kernel, tallies_[i].kernel);
  }
  for (const DeclaredContract& contract : declarations_->contracts) DescribeContract(contract, transaction_);
}

void FactGraph::AddFile(const EvidenceFile& file) {
  // The last file may be gone, and this one lie in its place.
  described_origin_ = nullptr;
  DescribeLedger(file, transaction_);
  for (const Observation& row : file.observations().rows) {
    for (const size_t kernel : owners_.Of(row)) AddRow(kernel, {&file, &row});
  }
  AddSupport(file);
  if (file.record != nullptr) AddRun(file);
}

void FactGraph::AddSupport(const EvidenceFile& file) {
  size_t index = 0;
  for (const OperationSupport& support : file.observations().support) {
    Description facts(transaction_, "support", fmt::format("{}#{}", file.id, index++));
    facts.Type("Support");
    facts.Text("name", support.operation);
    facts.Text("case", support.parameters);
    facts.Truth("available", support.supported);
    facts.Text("host", file.HostOf(support.device));
    facts.Text("device", support.device);
    facts.Text("backend", support.backend);
    facts.Text("build", file.build);
    facts.Text("document", file.id);
  }
}

void FactGraph::AddRow(size_t kernel_index, RowRef ref) {
  const Kernel& kernel = declarations_->kernels[kernel_index];
  Tally& tally = tallies_[kernel_index];
  const Observation& row = ref.row();
  if (!ref.is_witness()) {
    AddText(tally.kernel, kKern("receiptShaMismatch"),
            fmt::format("{}: sha {} is not the receipt's build sha {}", ref.Place(), row.origin->sha,
                        ref.file->build));
    return;
  }
  transaction_.Add({tally.kernel, terms_.parity_receipt, DescribeWitness(ref)});

  tally.hosts.insert(ref.host());
  if (ShowsParity(kernel, row)) tally.parity_hosts.insert(ref.host());
  if (kernel.exemption || ShowsTiming(kernel, row)) tally.timing_hosts.insert(ref.host());
  if (row.registers && tally.registers.insert(*row.registers).second) {
    transaction_.Add({tally.kernel, terms_.registers, graph::TermId::Integer(*row.registers)});
  }
}

graph::Snapshot FactGraph::Commit() {
  // Of all facts, only these can be undone by a new row.
  for (const std::string_view name : {"missingParityHost", "missingTimingHost", "safety"}) {
    committed_.graph().Match({.predicate = Iri(kKern(name))},
                             [&](graph::Triple triple) { transaction_.Remove(triple); });
  }
  for (size_t i = 0; i < tallies_.size(); ++i) {
    if (declarations_->kernels[i].resolved.affirmed) Conclude(declarations_->kernels[i], tallies_[i]);
  }
  committed_ = std::move(transaction_).Commit();
  transaction_ = graph::Transaction(committed_);
  described_origin_ = nullptr;
  return committed_;
}

void FactGraph::AddText(graph::TermId subject, std::string_view predicate, std::string_view text) {
  transaction_.Add({subject, Iri(predicate), Text(text)});
}

void FactGraph::DescribeSymbol(const Symbol& symbol, bool is_kernel) {
  const graph::TermId subject = Iri(InstanceIri("symbol", symbol.Id()));
  const graph::TermId contract = Iri(symbol.ContractIri());
  const auto state = [&](std::string_view property, std::optional<bool> truth) {
    if (truth)
      transaction_.Add({subject, Iri(kSym(property)), transaction_.Intern(graph::Term::Boolean(*truth))});
  };
  transaction_.Add({contract, terms_.type, Iri(kOnt("Contract"))});
  transaction_.Add({subject, terms_.type, Iri(kOnt("Symbol"))});
  transaction_.Add({subject, Iri(kSym("implements")), contract});
  AddText(subject, kSym("name"), symbol.name);
  AddText(subject, kSym("equation"), symbol.Equation());
  if (!symbol.module.empty()) AddText(subject, kSym("module"), symbol.module);
  if (is_kernel) AddText(subject, kSym("attribute"), "kernel");
  state("resolved", true);
  state("unsafeFree", symbol.unsafe_free);
  state("boundsChecked", symbol.bounds_checked);
  if (!symbol.reference.empty()) DescribeSymbol(symbol.Reference(), /*is_kernel=*/false);
}

void FactGraph::DescribeKernel(const Kernel& kernel, graph::TermId symbol) {
  transaction_.Add({symbol, terms_.type, Iri(kOnt("KernelSymbol"))});
  AddText(symbol, kKern("authoring"), kernel.authoring);
  if (!kernel.reference.empty()) {
    transaction_.Add(
        {symbol, Iri(kKern("reference")), transaction_.Intern(TermOfNode(kernel.reference_node))});
  } else {
    AddText(
        symbol, kKern("referenceMissing"),
        fmt::format(
            "#[kernel] {} has no CPU reference: its contract binds no other resolved symbol to its equation",
            kernel.id));
  }
  if (kernel.exemption) AddText(symbol, kKern("exemptionReceipt"), kernel.exemption->file);

  for (const std::string& host : declarations_->HostsOf(kernel)) AddText(symbol, kKg("requiredHost"), host);
  for (const Check check : kernel.checks) AddText(symbol, kKg("requiredCheck"), NameOf(check));
  for (const std::string& entry : kernel.entries) AddText(symbol, kKg("entry"), entry);
  for (const std::string& tag : kernel.tags) AddText(symbol, kKg("tag"), tag);
  if (!kernel.revision.empty()) AddText(symbol, kKg("revision"), kernel.revision);
  if (kernel.max_registers)
    transaction_.Add({symbol, Iri(kKg("maxRegisters")), graph::TermId::Integer(*kernel.max_registers)});
  if (kernel.contract != nullptr)
    transaction_.Add({symbol, Iri(kKg("contract")), Iri(InstanceIri("contract", kernel.contract->Id()))});
  if (kernel.probe != nullptr) {
    AddText(symbol, kKg("signature"), ToString(kernel.probe->signature()));
    transaction_.Add({symbol, Iri(kKg("minWorkItems")),
                      transaction_.Intern(graph::Term::Literal(std::to_string(kernel.probe->min_work_items),
                                                               graph::kXsdInteger))});
    if (!kernel.probe->safety_notes.empty()) AddText(symbol, kKg("safetyNotes"), kernel.probe->safety_notes);
  }
  transaction_.Add({symbol, Iri(kKg("minCos")), transaction_.Intern(kernel.thresholds.cos)});
  transaction_.Add({symbol, Iri(kKg("maxdiffLimit")), transaction_.Intern(kernel.thresholds.maxdiff)});
  transaction_.Add({symbol, Iri(kKg("maxRatio")), transaction_.Intern(kernel.thresholds.ratio)});
}

graph::TermId FactGraph::DescribeWitness(RowRef ref) {
  const Observation& row = ref.row();
  const graph::TermId receipt = Iri(WitnessIri(ref));
  if (described_origin_ != row.origin) DescribeOrigin(ref);
  for (const graph::Pair fact : origin_facts_) transaction_.Add({receipt, fact.key, fact.value});
  for (const auto& [predicate, number] :
       {std::pair(terms_.cos, row.cos), std::pair(terms_.maxdiff, row.maxdiff),
        std::pair(terms_.time, row.time_us), std::pair(terms_.baseline, row.baseline_us)}) {
    if (number) transaction_.Add({receipt, predicate, transaction_.Intern(*number)});
  }
  if (row.registers) transaction_.Add({receipt, terms_.registers, graph::TermId::Integer(*row.registers)});

  const ObservationDetail& detail = row.detail();
  for (const std::string& entry : detail.entries) AddText(receipt, kKg("entry"), entry);
  if (!row.case_name().empty()) AddText(receipt, kKg("case"), row.case_name());
  if (!detail.revision.empty()) AddText(receipt, kKg("revision"), detail.revision);
  if (row.test != nullptr) AddText(receipt, kKg("outcome"), NameOf(row.test->status));
  if (detail.findings) {
    for (const std::string& finding : *detail.findings) AddText(receipt, kKg("finding"), finding);
  }
  return receipt;
}

void FactGraph::DescribeOrigin(RowRef ref) {
  described_origin_ = ref.row().origin;
  const Origin& origin = *described_origin_;
  origin_facts_ = {{terms_.type, terms_.receipt_class},
                   {Iri(kKern("host")), Text(origin.host)},
                   {Iri(kKern("cc")), Text(origin.cc)},
                   {Iri(kKern("sha")), Text(origin.sha)},
                   {Iri(kKg("document")), Text(ref.file->id)}};
  const auto unless_empty = [&](const Namespace& space, std::string_view name, const std::string& text) {
    if (!text.empty()) origin_facts_.push_back({Iri(space(name)), Text(text)});
  };
  unless_empty(kKern, "ptxasVersion", origin.ptxas_version);
  unless_empty(kKern, "authoring", origin.authoring);
  unless_empty(kKg, "device", origin.environment.device);
  unless_empty(kKg, "backend", origin.environment.backend);
  unless_empty(kKg, "driver", origin.environment.driver);
}

void FactGraph::Conclude(const Kernel& kernel, const Tally& tally) {
  const bool hosts_are_listed = !kernel.hosts.empty() || declarations_->required_hosts;
  const std::set<std::string>& required = hosts_are_listed ? declarations_->HostsOf(kernel) : tally.hosts;
  const auto conclude = [&](const std::set<std::string>& shown, const std::string& on,
                            const std::string& missing) {
    for (const std::string& host : shown) AddText(tally.kernel, on, host);
    for (const std::string& host : required) {
      if (!shown.contains(host)) AddText(tally.kernel, missing, host);
    }
  };
  conclude(tally.parity_hosts, kKern("parityOn"), kKern("missingParityHost"));
  conclude(tally.timing_hosts, kKern("timingOn"), kKern("missingTimingHost"));
  const bool safe = kernel.unsafe_free.affirmed && kernel.bounds_checked.affirmed && !tally.registers.empty();
  AddText(tally.kernel, kKern("safety"), safe ? "true" : "false");
}

}  // namespace kernelgraph::ontology

#include "server/projects/folds.h"

#include "base/digest.h"
#include "base/status.h"
#include "kernels/manifest/manifest.h"
#include "ontology/evidence/history.h"

namespace kernelgraph::server {
namespace {

using ontology::Ancestry;
using ontology::Build;
using ontology::MainLine;

class AncestryFold final : public Fold {
 public:
  explicit AncestryFold(const Folds& folds) : folds_(folds) {}

  std::string_view name() const override { return "ancestry"; }
  const Build* Before(const Build& build) const override { return ParentBuild(folds_.state.index, build); }

  absl::StatusOr<Value> After(Value value, const Build* before,
                              std::span<const Build* const> builds) const override {
    // A long fold must not keep all that it has looked up.
    const ontology::EvidenceIndex index = folds_.state.index.Copy();
    auto next = std::make_shared<Ancestry>(value == nullptr ? Ancestry()
                                                            : *static_cast<const Ancestry*>(value.get()));
    for (const Build* build : builds) {
      if (before != nullptr) {
        KG_ASSIGN_OR_RETURN(const auto paths, folds_.sets.Diff()(*before, *build));
        next->steps.front().changed = *paths;
      }
      next->steps.insert(next->steps.begin(), Ancestry::Step::Of(*build, index));
      before = build;
    }
    next->Thin(index);
    return next;
  }

  size_t BytesOf(const void* value) const override {
    size_t bytes = 0;
    for (const Ancestry::Step& step : static_cast<const Ancestry*>(value)->steps)
      bytes += 100 * (1 + step.changed.size()) + sizeof(ontology::FilePlace) * step.results.size();
    return bytes;
  }

  Encoder encoder() const override {
    return [](const void* value, std::vector<StoredRecord>& /*parts*/) {
      return wire::Encode(*static_cast<const Ancestry*>(value));
    };
  }

  absl::StatusOr<Value> Decode(std::string_view bytes, const PartReader& /*read*/) const override {
    std::optional<Ancestry> ancestry = wire::Decode<Ancestry>(bytes);
    return ancestry ? std::make_shared<Ancestry>(*std::move(ancestry)) : nullptr;
  }

 private:
  const Folds& folds_;
};

// A MainLine, with the digests of declarations in their place. A list of cases is a part of its own, since
// that of the tests seldom changes.
struct StoredLine {
  struct Cases {
    std::string part;
    uint64_t source = 0;
  };
  struct Probe {
    std::string build;
    std::string set;
    std::string kernel;
    std::string revision;
    std::string manifest;
    std::map<std::string, double> drift;
    std::shared_ptr<const StringSet> accepted;
  };

  std::string set;
  std::string rules;
  std::map<std::pair<std::string, ontology::Check>, Cases> cases;
  std::map<std::pair<std::string, std::string>, Probe> probes;
  std::optional<std::string> set_of_undeclared;
  std::map<std::string, std::string> last_runs;
  bool has_results = false;
};

std::string EncodeLine(const void* value, std::vector<StoredRecord>& parts) {
  const auto& line = *static_cast<const MainLine*>(value);
  StoredLine stored{
      .set = line.set, .rules = line.rules, .last_runs = line.last_runs, .has_results = line.has_results};
  if (line.undeclared != nullptr) stored.set_of_undeclared = line.set_of_undeclared;
  for (const auto& [place, list] : line.cases) {
    std::string bytes = wire::Encode(*list.cases);
    const std::string part = "#cases " + Sha256(bytes);
    stored.cases[place] = {part, list.source};
    if (std::ranges::count(parts, part, &StoredRecord::group) == 0)
      parts.push_back({part, "", std::move(bytes)});
  }
  for (const auto& [place, former] : line.probes) {
    const ontology::Kernel& kernel = *former.kernel;
    stored.probes[place] = {former.build,       former.set,   kernel.id,      kernel.revision,
                            kernel.probe->name, former.drift, former.accepted};
  }
  return wire::Encode(stored);
}

class MainLineFold final : public Fold {
 public:
  explicit MainLineFold(const Folds& folds) : folds_(folds) {}

  std::string_view name() const override { return "main line"; }
  const Build* Before(const Build& build) const override { return FindBaseline(folds_.state.index, build); }

  absl::StatusOr<Value> After(Value value, const Build* before,
                              std::span<const Build* const> builds) const override {
    auto line = value == nullptr ? std::make_shared<const MainLine>()
                                 : std::static_pointer_cast<const MainLine>(value);
    for (const Build* build : builds) {
      // A long fold must not keep all that it has looked up or read.
      const ProjectState state = folds_.state;
      // Most builds add nothing but their own results, and to read their declarations would be most of the
      // work.
      const bool is_routine = before != nullptr && ParentBuild(folds_.state.index, *build) == before &&
                              build->declarations.rules == line->rules;
      MainLine::Step step{*build, line->declarations, line->set};
      if (!is_routine) {
        step.set = build->declarations.set;
        KG_ASSIGN_OR_RETURN(step.declarations, folds_.sets.Get(step.set));
        KG_ASSIGN_OR_RETURN(
            step.lineage, (Folds{folds_.project, state, folds_.sets}.LineageOf(*build, *step.declarations)));
      }
      line =
          std::make_shared<MainLine>(line->After(step, folds_.project.EvidenceOf(state), folds_.sets.Diff()));
      KG_RETURN_IF_ERROR(state.index.status());
      before = build;
    }
    return line;
  }

  // As if it shared nothing with the values before it.
  size_t BytesOf(const void* value) const override {
    size_t cases = 0;
    for (const auto& [place, list] : static_cast<const MainLine*>(value)->cases) cases += list.cases->size();
    return cases * kBytesOfARow;
  }

  Encoder encoder() const override { return EncodeLine; }

  absl::StatusOr<Value> Decode(std::string_view bytes, const PartReader& read) const override {
    std::optional<StoredLine> stored = wire::Decode<StoredLine>(bytes);
    if (!stored) return nullptr;
    auto line = std::make_shared<MainLine>(MainLine{.set = stored->set,
                                                    .rules = stored->rules,
                                                    .last_runs = stored->last_runs,
                                                    .has_results = stored->has_results});
    if (!line->set.empty()) {
      KG_ASSIGN_OR_RETURN(line->declarations, folds_.sets.Get(line->set));
    }
    if (stored->set_of_undeclared) {
      line->set_of_undeclared = *stored->set_of_undeclared;
      KG_ASSIGN_OR_RETURN(const auto first, folds_.sets.Get(line->set_of_undeclared));
      if (!first->undeclared) return nullptr;
      line->undeclared = std::make_shared<std::vector<ontology::Kernel>>(*first->undeclared);
    }
    StringMap<std::shared_ptr<const ontology::PastCases>> lists;
    for (const auto& [place, own] : stored->cases) {
      auto& list = lists[own.part];
      if (list == nullptr) {
        KG_ASSIGN_OR_RETURN(const std::string part, read(own.part));
        std::optional<ontology::PastCases> cases = wire::Decode<ontology::PastCases>(part);
        if (!cases) return nullptr;
        list = std::make_shared<ontology::PastCases>(*std::move(cases));
      }
      line->cases[place] = {list, own.source};
    }
    for (const auto& [place, probe] : stored->probes) {
      KG_ASSIGN_OR_RETURN(auto kernel, KernelOf(probe, *line));
      if (kernel == nullptr) return nullptr;
      line->probes[place] = {probe.build, std::move(kernel), probe.drift, probe.accepted, probe.set};
    }
    return line;
  }

 private:
  // Most have not changed since, and each may be of another set.
  absl::StatusOr<std::shared_ptr<const ontology::Kernel>> KernelOf(const StoredLine::Probe& probe,
                                                                   const MainLine& line) const {
    for (const std::string* set : {&line.set, &probe.set}) {
      KG_ASSIGN_OR_RETURN(const auto declarations, folds_.sets.Get(*set));
      const ontology::Kernel* kernel = declarations->KernelWithId(probe.kernel);
      if (kernel != nullptr && kernel->revision == probe.revision && kernel->probe != nullptr &&
          kernel->probe->name == probe.manifest)
        return std::make_shared<const ontology::Kernel>(*kernel);
    }
    return nullptr;
  }

  const Folds& folds_;
};

template <typename Value>
absl::StatusOr<std::shared_ptr<const Value>> FoldUpTo(const Build& last, const Fold& fold,
                                                      const Folds& folds) {
  KG_ASSIGN_OR_RETURN(const Fold::Value value,
                      folds.project.checkpoints().At(fold, last, folds.state.index, folds.state.sequence));
  return std::static_pointer_cast<const Value>(value);
}

}  // namespace

absl::StatusOr<std::shared_ptr<const ontology::Lineage>> Folds::LineageOf(
    const Build& build, const ontology::Declarations& declarations) const {
  return ontology::Lineage::Of(build, declarations, state.index, sets.Diff(), [this](const Build& on_main) {
    return FoldUpTo<Ancestry>(on_main, AncestryFold(*this), *this);
  });
}

absl::StatusOr<std::shared_ptr<const MainLine>> Folds::MainLineAt(const Build& last) const {
  return FoldUpTo<MainLine>(last, MainLineFold(*this), *this);
}

}  // namespace kernelgraph::server

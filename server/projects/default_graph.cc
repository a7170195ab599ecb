#include "server/projects/default_graph.h"

#include <algorithm>

#include "base/status.h"

namespace kernelgraph::server {

std::optional<ontology::FileEntries> DefaultGraph::TakeNewFiles(const ontology::EvidenceIndex& index) {
  ontology::FileEntries added;
  const auto take = [&](const std::string& build, Taken& taken) {
    const ontology::FileEntries all = index.AllFilesOf(build);
    size_t kept = 0;
    for (const ontology::FileEntry* file : all) {
      if (file->is_retracted) continue;
      file->place.ordinal < taken.files_ever ? static_cast<void>(++kept) : added.push_back(file);
    }
    return kept == std::exchange(taken, {all.size(), index.FilesOf(build).size()}).files;
  };
  bool has_all = true;
  index.VisitBuilds(ontology::Order::kUp, [&](const ontology::Build& build) {
    Taken& taken = taken_[build.place];
    if (taken.files_ever != build.files_ever || taken.files != build.contents.files)
      has_all = take(build.name, taken);
    return has_all;
  });
  if (!has_all || !take("", taken_[0])) return std::nullopt;
  return added;
}

absl::Status DefaultGraph::Update(uint64_t sequence, const ontology::Evidence& evidence,
                                  DeclarationSets& sets) {
  const std::string set = evidence.index().DeclarationsOf("").set;
  std::optional<ontology::FileEntries> added;
  if (facts_ && set == set_) added = TakeNewFiles(evidence.index());
  if (!added) {
    snapshot_ = {};
    taken_.clear();
    facts_.reset();
    KG_ASSIGN_OR_RETURN(declarations_, sets.Get(set));
    facts_.emplace(*declarations_);
    added = TakeNewFiles(evidence.index());
  }
  constexpr size_t kFilesAtOnce = 16;
  for (std::span<const ontology::FileEntry* const> rest = *added; !rest.empty();) {
    const ontology::Evidence few = evidence.Anew();
    const ontology::Evidence::Files files = few.Read(rest.first(std::min(kFilesAtOnce, rest.size())));
    for (const ontology::EvidenceFile* file : files) facts_->AddFile(*file);
    rest = rest.subspan(files.size());
  }
  KG_RETURN_IF_ERROR(evidence.status());
  snapshot_ = facts_->Commit();
  set_ = set;
  sequence_ = sequence;
  return absl::OkStatus();
}

size_t BytesOf(const graph::Snapshot& snapshot) {
  constexpr size_t kBytesOfATriple = 64;
  size_t triples = 0;
  for (const auto& [name, graph] : snapshot.graphs()) triples += graph.size();
  return triples * kBytesOfATriple;
}

}  // namespace kernelgraph::server

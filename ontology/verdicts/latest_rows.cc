// The parts of RowFilter that look for a kernel's latest row on a host, whether or not it counts.
#include <algorithm>
#include <ranges>

#include "ontology/verdicts/scope.h"

namespace kernelgraph::ontology {
namespace {

// Those that the kernel takes the row for.
uint64_t AspectsFor(const Kernel& kernel, uint64_t aspects, const TestResult* test) {
  for (const Check check : {Check::kParity, Check::kTiming}) {
    if (test != nullptr && !TakesResult(kernel, *test, check)) aspects &= ~BitOf(AspectOf(check));
  }
  return aspects;
}

// The same, for a name that no kernel has.
uint64_t AspectsOfOrphan(uint64_t aspects, bool is_result) {
  return is_result ? BitOf(Aspect::kAny) : aspects;
}

}  // namespace

std::optional<CheckResult> RowFilter::Staleness(const Kernel& kernel, const std::string& host,
                                                Aspect aspect) const {
  const FileEntry* entry = LatestFileOf(kernel, host, aspect);
  if (entry == nullptr) return std::nullopt;
  const EvidenceFile& file = evidence_.Read(*entry);
  const auto [known, is_new] = last_rows_.try_emplace({entry, host});
  for (const Observation& row : is_new ? file.observations().rows : std::span<const Observation>()) {
    if (row.origin->host != host || row.origin->sha != file.build) continue;
    const auto note = [&](const std::string& id, uint64_t aspects) {
      for (const Observation*& kept : known->second[id]) {
        if ((aspects & 1) != 0) kept = &row;
        aspects >>= 1;
      }
    };
    const std::span<const size_t> named = row_owners_.Of(row);
    if (named.empty())
      note(IdOfUndeclared(row.family()), AspectsOfOrphan(AspectsOf(row), row.test != nullptr));
    for (const size_t index : named)
      note(declarations_.kernels[index].id,
           AspectsFor(declarations_.kernels[index], AspectsOf(row), row.test.get()));
  }
  const Observation* last = known->second[kernel.id][static_cast<size_t>(aspect)];
  return last == nullptr ? std::nullopt : StalenessOf(kernel, {&file, last});
}

std::optional<CheckResult> RowFilter::Staleness(const Kernel& kernel, Aspect aspect) const {
  if (!hosts_) hosts_ = evidence_.index().Hosts();
  for (const std::string& host : *hosts_) {
    if (!host.empty() && LatestFileOf(kernel, host, aspect) != nullptr)
      return Staleness(kernel, host, aspect);
  }
  return std::nullopt;
}

const FileEntries& RowFilter::LatestFiles(const std::string& host) const {
  const auto [known, is_new] = latest_files_.try_emplace(host);
  FileEntries& files = known->second;
  if (!is_new) return files;
  const EvidenceIndex& index = evidence_.index();
  if (scope_.lineage == nullptr) return files = index.LatestFiles(host);
  std::ranges::reverse_copy(index.FilesOf(scope_.build), std::back_inserter(files));
  for (const Lineage::Member& member : scope_.lineage->members().subspan(1)) {
    for (const FilePlace place : std::views::reverse(member.results)) files.push_back(index.FileAt(place));
  }
  std::ranges::copy(index.LatestFiles(host, /*only_receipts=*/true), std::back_inserter(files));
  return files;
}

const FileEntry* RowFilter::LatestFileOf(const Kernel& kernel, const std::string& host, Aspect aspect) const {
  LatestSearch& search = searches_[host];
  const FileEntries& files = LatestFiles(host);
  // It goes only as far back as it has to.
  while (true) {
    const auto* found = FindOrNull(search.by_kernel, kernel.id);
    const FileEntry* latest = found == nullptr ? nullptr : (*found)[static_cast<size_t>(aspect)];
    if (latest != nullptr || search.files == files.size()) return latest;
    const FileEntry& file = *files[search.files++];
    for (const Listing::Part& part : evidence_.index().ListingOf(file).parts) {
      for (const uint64_t chunk : part.chunks) {
        if (part.host == host && search.chunks.insert(chunk).second) NoteLatest(file, chunk, search);
      }
    }
  }
}

void RowFilter::NoteLatest(const FileEntry& file, uint64_t chunk, LatestSearch& search) const {
  const auto note = [&](const std::string& id, uint64_t aspects) {
    for (const FileEntry*& kept : search.by_kernel[id]) {
      if ((aspects & 1) != 0 && kept == nullptr) kept = &file;
      aspects >>= 1;
    }
  };
  auto named = listed_owners_.OfChunk(chunk).begin();
  for (const ListedRow& row : evidence_.index().ChunkAt(chunk)) {
    if (named->empty()) note(IdOfUndeclared(row.family()), AspectsOfOrphan(row.aspects, row.test != nullptr));
    for (const size_t index : *named++) {
      const Kernel& kernel = declarations_.kernels[index];
      note(kernel.id, AspectsFor(kernel, row.aspects, row.test.get()));
    }
  }
}

}  // namespace kernelgraph::ontology

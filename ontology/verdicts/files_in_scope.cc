#include "ontology/verdicts/files_in_scope.h"

#include <algorithm>

#include "ontology/evidence/replacement.h"
#include "ontology/verdicts/listed_owners.h"
#include "ontology/verdicts/selection.h"

namespace kernelgraph::ontology {
namespace {

// The places of the builds that have a host's latest row of some name.
void AddBuildsOfLatestRows(const EvidenceIndex& index, const std::string& host, std::set<uint64_t>& places) {
  absl::flat_hash_set<uint64_t> chunks;
  absl::flat_hash_set<std::string_view, StringHash> names;
  for (const FileEntry* file : index.LatestFiles(host)) {
    const size_t before = names.size();
    for (const Listing::Part& part : index.ListingOf(*file).parts) {
      for (const uint64_t chunk : part.chunks) {
        if (part.host != host || !chunks.insert(chunk).second) continue;
        for (const ListedRow& row : index.ChunkAt(chunk)) names.insert(row.name());
      }
    }
    if (names.size() > before) places.insert(file->place.build);
  }
}

class FileFinder {
 public:
  FileFinder(const Declarations& declarations, const Evidence& evidence, const Scope& scope,
             ListedOwners& owners)
      : declarations_(declarations),
        evidence_(evidence),
        index_(evidence.index()),
        scope_(scope),
        owners_(owners) {}

  std::vector<FilePart> Run() && {
    for (const Build* build : WholeBuilds(index_, scope_)) {
      for (const FileEntry* file : index_.FilesOf(build->name)) Add({file});
    }
    if (scope_.reuses()) {
      AddReceipts();
      scope_.lineage == nullptr ? AddStampedResults() : AddResultsOfAncestors();
      AddCopiesOnOtherHosts();
    }
    std::vector<FilePart> parts;
    parts.reserve(parts_.size());
    for (auto& [place, part] : parts_) parts.push_back(std::move(part));
    return parts;
  }

 private:
  void Add(const FilePart& part) { parts_.try_emplace(part.entry->place, part); }

  void AddReceipts() {
    RevisionKeys of_any_build;
    RevisionKeys of_ancestors;
    for (const Kernel& kernel : declarations_.kernels) {
      if (kernel.revision.empty()) continue;
      (scope_.lineage == nullptr || kernel.probe != nullptr ? of_any_build : of_ancestors)
          .insert(KeyOfRevision(kernel.revision));
    }
    for (const FileEntry* file : evidence_.ReceiptsAt(of_any_build)) Add({file});
    for (const FileEntry* file : evidence_.ReceiptsAt(of_ancestors)) {
      if (scope_.lineage->Has(file->build)) Add({file});
    }
  }

  void AddResultsOfAncestors() {
    const Lineage& lineage = *scope_.lineage;
    if (lineage.reusable().size() == 1) return;
    const Kernel undeclared = UndeclaredKernel(declarations_, "");
    Replacements replacements(index_);
    for (const FilePlace own : lineage.members().front().results) replacements.TakeOwn(*index_.FileAt(own));
    for (const auto& [build, results] : lineage.reusable().subspan(1)) {
      const std::string& name = build->name;
      const auto is_reached = [&](const Kernel& kernel) { return lineage.Reaches(kernel, name); };
      const auto may_count = [&](const ListedRow* row) {
        const std::span<const size_t> kernels = owners_.Of(*row);
        return kernels.empty() ? is_reached(undeclared) : std::ranges::any_of(kernels, [&](size_t kernel) {
          return is_reached(declarations_.kernels[kernel]);
        });
      };
      // A run vouches for what it launched only as a whole.
      const bool vouches = std::ranges::any_of(declarations_.kernels, [&](const Kernel& kernel) {
        return !kernel.forgotten_in.empty() && is_reached(kernel);
      });
      for (const FilePlace place : results) {
        const FileEntry& file = *index_.FileAt(place);
        const Replacements::Rest rest = replacements.Take(file);
        if (vouches && file.record != nullptr) {
          Add({&file});
        } else if (std::ranges::any_of(rest.rows, may_count)) {
          Add(rest.part);
        }
      }
    }
  }

  // By file: the kernels for which it is among the newest of its series.
  std::map<FilePlace, absl::flat_hash_set<size_t>, std::greater<>> NewestStamped() const {
    std::map<FilePlace, absl::flat_hash_set<size_t>, std::greater<>> found;
    for (size_t index = 0; index < declarations_.kernels.size(); ++index) {
      const Kernel& kernel = declarations_.kernels[index];
      if (kernel.results.revision.empty()) continue;
      uint64_t series = 0;
      size_t builds = 0;
      uint64_t last_build = 0;
      index_.VisitStamped(KeyOfStamp(kernel.id, kernel.results.revision), [&](const FileEntry& file) {
        if (std::exchange(series, file.series) != file.series) builds = last_build = 0;
        if (index_.BuildOf(file).commit != nullptr || index_.IsOlderThanItsCommit(file, file.ran))
          return true;
        if (std::exchange(last_build, file.place.build) != file.place.build) ++builds;
        // Whether a run counts depends on other kernels too, so another's failure cannot stand for its own.
        if (builds > (file.has_times ? kBuildsThatTime : 1) && !(file.record != nullptr && file.has_failure))
          return false;
        found[file.place].insert(index);
        return true;
      });
    }
    return found;
  }

  void AddStampedResults() {
    auto found = NewestStamped();
    std::erase_if(found, [&](const auto& entry) { return parts_.contains(entry.first); });
    if (found.empty()) return;
    Replacements replacements(index_, [&](uint64_t chunk) -> const auto& { return owners_.OfChunk(chunk); });
    for (const FileEntry* own : index_.FilesOf(scope_.build)) {
      if (!own->given_host) continue;
      replacements.TakeOwn(*own, [&](size_t index) {
        const Kernel& kernel = declarations_.kernels[index];
        return !own->has_revisions || index_.HasStamp(*own, KeyOfStamp(kernel.id, kernel.results.revision));
      });
    }
    for (const auto& entry : found) {
      const Replacements::Rest rest = replacements.Take(
          *index_.FileAt(entry.first), [&](size_t kernel) { return entry.second.contains(kernel); });
      if (!rest.rows.empty()) Add(rest.part);
    }
  }

  // One run cannot have been on two hosts, even if a later one has replaced it on one of them.
  void AddCopiesOnOtherHosts() {
    FileEntries copies;
    for (const auto& [place, part] : parts_) {
      for (const FileEntry* copy : index_.CopiesOf(*part.entry)) {
        if (copy->given_host != part.entry->given_host) copies.push_back(copy);
      }
    }
    for (const FileEntry* copy : copies) Add({copy});
  }

  const Declarations& declarations_;
  const Evidence& evidence_;
  const EvidenceIndex& index_;
  const Scope& scope_;
  ListedOwners& owners_;
  std::map<FilePlace, FilePart> parts_;
};

}  // namespace

std::vector<const Build*> WholeBuilds(const EvidenceIndex& index, const Scope& scope) {
  std::set<uint64_t> places;
  if (scope.kind == Scope::Kind::kBuild) {
    if (const Build* own = index.BuildCalled(scope.build)) places.insert(own->place);
  } else if (scope.kind == Scope::Kind::kAllRows) {
    for (uint64_t place = index.totals().builds; place > 0; --place) places.insert(place);
  } else {
    // The last may have nothing but sha mismatches, which are nobody's latest rows.
    places.insert(index.totals().builds);
    for (const std::string& host : index.Hosts()) AddBuildsOfLatestRows(index, host, places);
  }
  std::vector<const Build*> builds;
  for (const uint64_t place : places) {
    if (const Build* build = index.BuildAt(place)) builds.push_back(build);
  }
  return builds;
}

bool ReusesByRevision(const Declarations& declarations, const Scope& scope) {
  return scope.reuses() && std::ranges::any_of(declarations.kernels, [&](const Kernel& kernel) {
           return (scope.lineage == nullptr || kernel.probe != nullptr) &&
                  !(kernel.revision.empty() && kernel.results.revision.empty());
         });
}

std::vector<FilePart> FilesInScope(const Declarations& declarations, const Evidence& evidence,
                                   const Scope& scope, ListedOwners& owners) {
  return FileFinder(declarations, evidence, scope, owners).Run();
}

}  // namespace kernelgraph::ontology

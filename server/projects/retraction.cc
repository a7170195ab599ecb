
#include <algorithm>

#include "base/status.h"
#include "base/strings.h"
#include "ontology/evidence/build_name.h"
#include "server/log/timestamps.h"
#include "server/projects/stored_files.h"

namespace kernelgraph::server {
namespace {

bool RanOn(const std::string& pattern, const ontology::FileEntry& entry) {
  return std::ranges::any_of(entry.sites, [&](const ontology::Site& site) {
    return MatchesGlob(pattern, site.environment.device) || MatchesGlob(pattern, site.machine) ||
           MatchesGlob(pattern, site.machine + ":" + site.device_index);
  });
}

// Those of the build, or else of the newest few.
std::vector<std::string_view> IdsToSuggest(const ontology::EvidenceIndex& index, const std::string& build) {
  constexpr size_t kEnough = 2000;
  std::vector<std::string_view> ids;
  const auto add = [&](const std::string& name) {
    for (const ontology::FileEntry* entry : index.AllFilesOf(name)) ids.push_back(entry->id);
    return ids.size() < kEnough;
  };
  add(build);
  if (build.empty())
    index.VisitBuilds(ontology::Order::kDown, [&](const ontology::Build& each) { return add(each.name); });
  return ids;
}

absl::StatusOr<const ontology::FileEntry*> FindNamed(const ontology::EvidenceIndex& index,
                                                     const std::string& wanted, const std::string& build) {
  const size_t at = wanted.rfind('@');
  const bool versioned = at != std::string::npos && wanted.size() - at > kDigitsOfBytes &&
                         ontology::IsHex(wanted.substr(at + 1));
  const std::string name = versioned ? wanted.substr(0, at) : wanted;
  const std::string digits = versioned ? wanted.substr(at + 1) : "";

  const ontology::FileEntry* found = nullptr;
  std::vector<std::string> spelled;
  constexpr size_t kMostVersions = 1000;
  ontology::FileEntries all =
      build.empty() ? index.VersionsOf(name, digits, kMostVersions) : index.AllFilesOf(build);
  std::ranges::sort(all, {}, &ontology::FileEntry::id);
  for (const ontology::FileEntry* each : all) {
    const ontology::FileEntry& entry = *each;
    if (entry.name != name || !entry.address.version.starts_with(digits)) continue;
    // The note of a failed upload that has been made good is no version that anyone means.
    if (digits.empty() && entry.is_retracted && entry.rejected && entry.rejected->was_lost) continue;
    found = &entry;
    spelled.push_back(
        fmt::format("{} (build {}{})", VersionedName(name, entry.address), ontology::Abbreviated(entry.build),
                    entry.id == name ? "; the first, which reports name without a digest" : ""));
  }
  // Retracted versions count here too, or a retry would go on to retract the next one.
  if (spelled.size() > 1)
    return InvalidArgument("{} has {}{}; name one of {}", name,
                           spelled.size() == kMostVersions ? "at least " : "",
                           Counted(spelled.size(), "version"), ListOf(spelled));
  if (found != nullptr) return found;

  const std::vector<std::string_view> ids = IdsToSuggest(index, build);
  KG_RETURN_IF_ERROR(index.status());
  return Error(absl::StatusCode::kNotFound, "no receipt document is called {}{}{}", Quoted(wanted),
               build.empty() ? "" : " in that build",
               ids.empty() ? "" : fmt::format("; the nearest is {}", Nearest(wanted, ids)));
}

}  // namespace

absl::StatusOr<std::vector<ontology::FileEntry>> SelectForRetraction(const ontology::EvidenceIndex& index,
                                                                     const v1::RetractRequest& request) {
  std::string build;
  if (!request.build().empty()) {
    KG_ASSIGN_OR_RETURN(build, index.ResolveBuild(request.build()));
  }
  std::vector<ontology::FileEntry> selected;
  const auto select = [&](const ontology::FileEntry* entry) {
    if ((request.has_since() && entry->address.time < FromProto(request.since())) ||
        (request.has_until() && entry->address.time >= FromProto(request.until())) ||
        (!request.device().empty() && !RanOn(request.device(), *entry)))
      return;
    selected.push_back(*entry);
  };
  const auto select_all_of = [&](const std::string& name) {
    const ontology::EvidenceIndex own = index.Copy();
    std::ranges::for_each(own.AllFilesOf(name), select);
    return true;
  };
  std::set<const ontology::FileEntry*> named;
  for (const std::string& name : request.documents()) {
    KG_ASSIGN_OR_RETURN(const ontology::FileEntry* entry, FindNamed(index, name, build));
    if (named.insert(entry).second) select(entry);
  }
  if (request.documents().empty()) {
    select_all_of(build);
    if (build.empty()) {
      index.VisitBuilds(ontology::Order::kDown, [&](const ontology::Build& each) {
        return (request.has_since() && each.time < FromProto(request.since())) || select_all_of(each.name);
      });
    }
    std::ranges::sort(selected, {}, &ontology::FileEntry::id);
  }
  KG_RETURN_IF_ERROR(index.status());
  if (selected.empty()) return absl::NotFoundError("no receipt that still counts fits that selection");
  return selected;
}

}  // namespace kernelgraph::server

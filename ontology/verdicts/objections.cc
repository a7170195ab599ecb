#include "ontology/verdicts/objections.h"

#include <fmt/core.h>
#include <fmt/format.h>

#include <algorithm>

#include "base/numbers.h"
#include "base/quoting.h"
#include "base/strings.h"
#include "ontology/declarations/dependencies.h"
#include "ontology/declarations/owners.h"
#include "ontology/evidence/build_name.h"
#include "ontology/evidence/rejections.h"
#include "ontology/verdicts/files_in_scope.h"

namespace kernelgraph::ontology {
namespace {

std::string RetractCommand(const FileHeader& file) {
  return fmt::format("`kernelgraph retract {}{} --reason TEXT`", ShellWord(file.id),
                     file.build.empty() ? "" : " --build " + ShellWord(file.build));
}

void AddAbbreviatedBuilds(const EvidenceIndex& index, const std::string& sha,
                          std::vector<std::string>& blockers) {
  constexpr size_t kShortestAbbreviation = 7;
  constexpr size_t kMostSearched = 1000;
  if (sha.size() < kShortestAbbreviation) return;
  for (const std::string& name :
       index.BuildsStartingWith(sha.substr(0, kShortestAbbreviation), kMostSearched)) {
    const bool is_shorter = sha.starts_with(name) && IsHex(sha);
    const bool is_longer = name.starts_with(sha) && IsFullSha(name);
    if (name == sha || !(is_shorter || is_longer) || index.FilesOf(name).empty()) continue;
    const FileId& id = index.FilesOf(name).front()->id;
    blockers.push_back(
        is_shorter
            ? fmt::format("{} is filed under the abbreviated sha {} and was not judged; give it the full sha",
                          id, name)
            : fmt::format("{} is filed under the full sha {} and was not judged; name that build", id, name));
  }
}

void AddGapsOfBaseline(const EvidenceIndex& index, const GateOptions& options,
                       std::vector<std::string>& blockers) {
  // One that was found rests on all of main, and so lacks nothing for one lost file.
  if (!options.baseline || options.baseline->main_line != nullptr ||
      options.baseline->build == options.scope.build)
    return;
  if (const Build* baseline = index.BuildCalled(options.baseline->build);
      baseline != nullptr && baseline->is_pruned)
    blockers.emplace_back("the baseline was pruned; name another");
  for (const FileEntry* file : OpenRejections(index, options.baseline->build))
    blockers.push_back("the baseline lacks a file that was refused: " + file->rejection()->reason);
}

bool CameWithOtherSources(const EvidenceFile& file, const Kernel& kernel, const Evidence& evidence,
                          const Lineage* lineage) {
  if (!file.given_host || file.observations().may_repeat) return false;
  for (const FileEntry* copy : evidence.index().CopiesOf(file)) {
    if (copy->id == file.id) break;
    if (lineage != nullptr && evidence.index().BuildOf(*copy).commit != nullptr)
      return lineage->DiffersFromCopy(kernel, copy->build);
    if (!copy->has_revisions) continue;
    if (const std::string* revision =
            FindOrNull(evidence.Read(*copy).observations().placement.revisions, kernel.id))
      return *revision != kernel.results.revision;
  }
  return false;
}

bool HasUnstampedFailure(const EvidenceFile& file, const Kernel& kernel, const std::string& host) {
  const Observations& observations = file.observations();
  return !observations.placement.revisions.contains(kernel.id) &&
         std::ranges::any_of(observations.rows, [&](const Observation& row) {
           return row.test != nullptr && row.test->status >= TestStatus::kRetried &&
                  row.origin->host == host && TakesRow(kernel, row);
         });
}

// By a sound run of the same task afterwards. To have the tests that it got to is needed, and not enough.
bool MakesRunGood(const FileEntry& later, const FileEntry& cut_short, const Evidence& evidence) {
  const Run& run = *later.record;
  if (!run.is_sound() || run.started < cut_short.record->ended || !run.IsSameTask(*cut_short.record))
    return false;
  if (later.build != cut_short.build) return true;
  absl::flat_hash_set<std::string_view, StringHash> names;
  for (const Observation& row : evidence.Read(later).observations().rows) names.insert(row.name);
  // A file that was cut off may have a result that stands for the break itself.
  return std::ranges::all_of(evidence.Read(cut_short).observations().rows, [&](const Observation& row) {
    return row.test->status != TestStatus::kDoubtful || names.contains(row.name);
  });
}

}  // namespace

std::vector<std::string> BlockersOfUnseenFiles(const Declarations& declarations, const Evidence& evidence,
                                               const GateOptions& options) {
  const EvidenceIndex& index = evidence.index();
  std::vector<std::string> blockers;
  AddAbbreviatedBuilds(index, options.scope.build, blockers);
  const bool has_contracts = !declarations.contracts.empty();
  // Nobody knows at which revisions such a file had rows, so it bears on all that goes by revisions.
  const bool goes_by_revisions = has_contracts || ReusesByRevision(declarations, options.scope);
  const std::vector<const Build*> judged = WholeBuilds(index, options.scope);
  for (const FileEntry* file : index.UnreadableFiles()) {
    if (file->build.empty()
            ? !has_contracts
            : !goes_by_revisions && std::ranges::count(judged, file->build, &Build::name) == 0)
      continue;
    blockers.push_back(fmt::format("a stored file can no longer be read ({}); run {}, and send a mended one",
                                   file->rejection()->reason, RetractCommand(*file)));
  }
  for (const Build* each : judged) {
    const Build& build = *each;
    if (build.is_pruned && build.name != options.scope.build) continue;
    if (build.is_pruned)
      blockers.emplace_back(
          "this build was pruned, so its results are gone; send its checkout and results again");
    const std::string which =
        build.name == options.scope.build ? "this build" : "build " + Abbreviated(build.name);
    for (const FileEntry* file : OpenRejections(index, build.name)) {
      if (file->rejection()->was_stored ||
          std::ranges::count(options.rejected, file->name, &Problem::file) > 0)
        continue;
      blockers.push_back(fmt::format(
          "a file of {} was refused ({}); {}, or run {}", which, file->rejection()->reason,
          file->rejection()->was_lost ? "send it again" : "send a mended one that was not sent before",
          RetractCommand(*file)));
    }
  }
  AddGapsOfBaseline(index, options, blockers);
  return blockers;
}

Selection MarkLeftOvers(const Declarations& declarations, const Evidence& evidence, const Scope& scope,
                        Selection selection) {
  std::map<const EvidenceFile*, ChangedFiles> changes;
  for (size_t i = 0; i < declarations.kernels.size(); ++i) {
    const Kernel& kernel = declarations.kernels[i];
    const auto judge = [&](const EvidenceFile& file) -> LeftOver {
      const bool knows_sources = !kernel.results.revision.empty() || scope.lineage != nullptr;
      if (knows_sources && CameWithOtherSources(file, kernel, evidence, scope.lineage.get()))
        return {LeftOver::Sign::kCameBefore};
      const std::vector<std::string>& paths = file.observations().placement.changed_since;
      const std::string* newer =
          paths.empty() ? nullptr : changes.try_emplace(&file, declarations, paths).first->second.For(kernel);
      if (newer == nullptr) return {};
      return {LeftOver::Sign::kNewerSource, static_cast<uint32_t>(newer - paths.data())};
    };
    for (auto& [host, rows] : selection.declared[i].by_host) {
      const CountedRow* last = nullptr;
      for (CountedRow& ref : rows) {
        ref.left_over = last != nullptr && last->file == ref.file ? last->left_over : judge(*ref.file);
        last = &ref;
      }
    }
  }
  return selection;
}

std::set<std::string> ObjectionsToReuse(const Evidence& evidence, const Kernel& kernel,
                                        const std::string& host, const std::string& build,
                                        const Evidence::Files& counted) {
  std::set<std::string> objections;
  const EvidenceIndex& index = evidence.index();
  const FileEntries rejected = OpenRejections(index, build);
  for (const FileEntry* file : index.FilesOf(build)) {
    if (!file->given_host || !(file->rejected || file->has_failure)) continue;
    // A later run of the same file makes up for one that was rejected.
    const auto makes_up = [&](const EvidenceFile* later) {
      return MakesGood(*later, *file) && index.BuildOf(*later).place > file->place.build;
    };
    const bool is_lost = std::ranges::count(rejected, file) > 0 &&
                         (file->given_host->empty() || file->given_host == host) &&
                         std::ranges::none_of(counted, makes_up);
    // All files of a build with history are reused together, whether or not they came with its checkout.
    const bool is_reused = index.BuildOf(*file).commit != nullptr ||
                           index.HasStamp(*file, KeyOfStamp(kernel.id, kernel.results.revision));
    if (!is_lost && (is_reused || !HasUnstampedFailure(evidence.Read(*file), kernel, host))) continue;
    objections.insert(fmt::format(
        "results of build {} would be reused, but its file {} {}; run everything on {} again, or run "
        "`kernelgraph retract {} --build {} --reason TEXT`",
        Abbreviated(build), file->name, is_lost ? "was refused" : "has a failure, and came without sources",
        host, ShellWord(file->id), ShellWord(build)));
  }
  return objections;
}

std::vector<std::string> BlockersOfCutShortRuns(
    const Evidence& evidence, const Evidence::Files& runs, const Scope& scope,
    const std::set<std::pair<std::string, std::string>>& relied_on) {
  // A run that has no results, or only those that were replaced, is in no other build's scope.
  std::set<std::string> builds;
  for (const EvidenceFile* run : runs) builds.insert(run->build);
  for (const auto& [build, host] : relied_on) builds.insert(build);
  FileEntries all;
  for (const std::string& build : builds) {
    std::ranges::copy_if(evidence.index().FilesOf(build), std::back_inserter(all),
                         [](const FileEntry* file) { return file->record != nullptr; });
  }
  std::ranges::sort(all, {}, &FileEntry::place);
  std::vector<std::string> blockers;
  for (const FileEntry* file : all) {
    const Run& run = *file->record;
    const bool is_own = scope.build.empty() || file->build == scope.build;
    const auto makes_good = [&](const FileEntry* later) {
      return (!is_own || later->build == file->build) && MakesRunGood(*later, *file, evidence);
    };
    if (!run.flaw.lost_tests || !relied_on.contains({is_own ? scope.build : file->build, run.host}) ||
        std::ranges::any_of(all, makes_good))
      continue;
    blockers.push_back(fmt::format("the run {} on {}{} {}, so tests may be absent; run it again, or run {}",
                                   Quoted(run.Title()), run.host,
                                   is_own ? "" : " at build " + Abbreviated(file->build), run.flaw.reason,
                                   RetractCommand(*file)));
  }
  return blockers;
}

std::vector<std::string> BlockersOfLostShards(
    const Evidence::Files& runs, const Scope& scope,
    const std::set<std::pair<std::string, std::string>>& relied_on) {
  std::map<std::pair<std::string, int64_t>, std::set<std::string>> indexes;  // by host and total
  for (const EvidenceFile* file : runs) {
    const Run& run = *file->record;
    const std::string* index = FindOrNull(run.variables, "GTEST_SHARD_INDEX");
    const std::string* total = FindOrNull(run.variables, "GTEST_TOTAL_SHARDS");
    if (index != nullptr && total != nullptr && (scope.build.empty() || file->build == scope.build) &&
        relied_on.contains({scope.build, run.host}))
      indexes[{run.host, ParseInteger(*total).value_or(0)}].insert(*index);
  }
  std::vector<std::string> blockers;
  for (const auto& [shards, seen] : indexes) {
    if (std::ssize(seen) < shards.second) {
      blockers.push_back(fmt::format("only {} of GoogleTest's {} shards ran on {} ({}); run the others",
                                     seen.size(), shards.second, shards.first, Join(seen, ", ")));
    }
  }
  return blockers;
}

}  // namespace kernelgraph::ontology

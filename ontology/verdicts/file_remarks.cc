#include "ontology/verdicts/file_remarks.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/shell.h"
#include "base/strings.h"
#include "ontology/results/result.h"

namespace kernelgraph::ontology {
namespace {

// A test program that crashes leaves the file of the last run where it was.
void NoteOldFiles(const Evidence& evidence, const std::string& build, Report& report) {
  const std::optional<size_t> index = evidence.FindBuild(build);
  if (!index) return;
  StringMap<const ReceiptFile*> own;
  for (const auto& file : evidence.builds()[*index]->files) {
    if (file->results != nullptr && !file->rows.empty()) own.emplace(file->results->fingerprint, file.get());
  }
  for (size_t other = evidence.builds().size(); !own.empty() && other-- > 0;) {
    for (const auto& file : evidence.builds()[other]->files) {
      const auto same =
          other == *index || file->results == nullptr ? own.end() : own.find(file->results->fingerprint);
      if (same == own.end()) continue;
      report.notes.push_back(fmt::format("{} was given for build {} too; is it left over from another run?",
                                         same->second->label, Abbreviated(file->build)));
      own.erase(same);
    }
  }
}

}  // namespace

bool MakesGood(const ReceiptFile& file, const ReceiptFile& refused) {
  // A receipt names its own hosts, whichever it was sent for.
  return file.refusal.empty() && file.name == refused.name &&
         (file.results == nullptr || refused.context.host.empty() ||
          file.context.host == refused.context.host);
}

bool IsMadeGood(const ReceiptFile& refused, std::span<const std::shared_ptr<const ReceiptFile>> files) {
  const auto is_successor = [&](const auto& file) { return MakesGood(*file, refused); };
  const auto place = std::ranges::find(files, &refused, &std::shared_ptr<const ReceiptFile>::get);
  return std::any_of(place, files.end(), is_successor);
}

void BlockOnEarlierRefusals(const Evidence& evidence, const Question& question, Report& report) {
  for (const std::string& build : {question.scope.build, question.baseline ? question.baseline->build : ""}) {
    const std::optional<size_t> index = evidence.FindBuild(build);
    if (!index) continue;
    const ReceiptFiles& files = evidence.builds()[*index]->files;
    for (const auto& file : files) {
      if (file->refusal.empty() || IsMadeGood(*file, files)) continue;
      if (build != question.scope.build) {
        report.blockers.push_back("the baseline lacks a file that was refused: " + file->refusal);
      } else if (std::ranges::count(question.refused, file->name, &Problem::file) == 0) {
        report.blockers.push_back(
            fmt::format("a file of this build was refused ({}); send it again mended, or run `kernelgraph "
                        "retract {} --build {} --reason TEXT`",
                        file->refusal, ShellWord(file->label), ShellWord(build)));
      }
    }
  }
}

void NoteResults(const Evidence& evidence, const Question& question, const Selection& selection,
                 Report& report) {
  std::set<std::string> added;
  for (const Cell& cell : report.cells) added.insert(cell.new_cases.begin(), cell.new_cases.end());
  if (!added.empty()) {
    report.notes.push_back(fmt::format("new since build {}, and so not compared: {}",
                                       Abbreviated(question.baseline->build),
                                       ListOf(std::vector(added.begin(), added.end()))));
  }
  if (const std::set<std::string>& failed = selection.failed_orphans; !failed.empty() && !question.undeclared)
    report.notes.push_back("failed, but of no kernel: " + ListOf(std::vector(failed.begin(), failed.end())));
  for (const ReceiptFile* file : selection.support_files) {
    const std::vector<OperationSupport>& support = file->results->support;
    report.notes.push_back(fmt::format(
        "{} says that a back end accepts {} of {}, which proves nothing", file->label,
        std::ranges::count_if(support, &OperationSupport::supported), Counted(support.size(), "operation")));
  }
  NoteOldFiles(evidence, question.scope.build, report);
}

}  // namespace kernelgraph::ontology

#include "ontology/verdicts/notes.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/strings.h"
#include "ontology/evidence/build_name.h"
#include "ontology/evidence/test_result.h"
#include "ontology/verdicts/families.h"

namespace kernelgraph::ontology {
namespace {

void NoteIfAny(std::string_view lead, const std::set<std::string>& names, Report& report) {
  if (!names.empty())
    report.notes.push_back(fmt::format("{}: {}", lead, ListOf(std::vector(names.begin(), names.end()))));
}

// A test program that crashes leaves the file of the last run where it was.
void NoteOldFiles(const Evidence& evidence, const std::string& build, Report& report) {
  std::set<RunId> noted;
  for (const auto& file : evidence.index().FilesOf(build)) {
    if (!file->given_host || file->rows == 0 || !noted.insert(file->run).second) continue;
    const FileEntries& copies = evidence.index().CopiesOf(*file);
    const auto other = std::find_if(copies.rbegin(), copies.rend(),
                                    [&](const FileEntry* copy) { return copy->build != build; });
    if (other == copies.rend()) continue;
    report.notes.push_back(fmt::format("{} was given for build {} too; is it left over from another run?",
                                       file->id, Abbreviated((*other)->build)));
  }
}

}  // namespace

void Notes::SeeRows(const Kernel& kernel, const KernelRows& rows,
                    const std::set<std::string>& required_hosts) {
  for (const auto& [name, counted] : rows.by_host) {
    const std::string host(name);
    if (!required_hosts.contains(host)) unrequired_hosts_.insert(host);
    const HostClass* host_class = FindOrNull(declarations_.host_classes, host);
    if (kernel.probe != nullptr &&
        (host_class == nullptr || (host_class->device.empty() && host_class->backend.empty()))) {
      const auto last = std::find_if(counted.rbegin(), counted.rend(), [](const RowRef& ref) {
        return !ref.row().origin->environment.device.empty();
      });
      if (last != counted.rend()) {
        const Environment& seen = last->row().origin->environment;
        unclassed_hosts_.insert(fmt::format("{} was {} on {}", host, seen.device, seen.backend));
      }
    }
    const auto names_no_device = [](const RowRef& ref) {
      // Most result files have no place for one, so to say that of them would be no news.
      return !ref.file->given_host && ref.row().origin->environment.device.empty();
    };
    if (host_class != nullptr && !host_class->device.empty() &&
        std::ranges::any_of(counted, names_no_device)) {
      unchecked_hosts_.insert(host);
    }
  }
}

void Notes::AddTo(Report& report) const {
  if (const size_t unknown = KernelsOfNoBackend(declarations_, options_.families); unknown > 0) {
    report.notes.push_back(
        fmt::format("{} in no back end's family; give the hosts a `backend` in kernelgraph.yaml",
                    Counted(unknown, "kernel") + (unknown == 1 ? " is" : " are")));
  }
  NoteUncounted(report);
  for (const Cell& cell : report.cells) {
    if (cell.flaky && cell.state == State::kPass) {
      report.notes.push_back(fmt::format("flaky: {} of {} on {} passes by a majority of its runs",
                                         NameOf(cell.check), cell.kernel, cell.host));
    }
  }
  NoteWaivers(report);
  NoteHosts(report);
  NoteResults(report);
}

void Notes::NoteUncounted(Report& report) const {
  for (const auto& [eligibility, rows] : selection_.set_aside) {
    report.notes.push_back(fmt::format("{} did not count: {}", Counted(rows, "row"), NameOf(eligibility)));
  }
  const Build* own = evidence_.index().BuildCalled(options_.scope.build);
  size_t retracted = own == nullptr ? 0 : own->retracted_files;
  if (options_.scope.build.empty()) retracted = evidence_.index().totals().retracted_files;
  if (retracted > 0)
    report.notes.push_back(fmt::format("{} did not count: retracted", Counted(retracted, "file")));
}

void Notes::NoteWaivers(Report& report) const {
  constexpr int kDaysOfWarning = 14;
  for (const Waiver& waiver : declarations_.waivers) {
    const Declared* kernel = declarations_.WithId(waiver.kernel);
    if (waiver.expires < options_.today || waiver.expires - options_.today > kDaysOfWarning ||
        (kernel != nullptr && !options_.Selects(*kernel)))
      continue;
    report.notes.push_back(fmt::format("the waiver of {} for {} on {} ends on {}: {}", waiver.kernel,
                                       waiver.Extent(), waiver.host.empty() ? "all hosts" : waiver.host,
                                       absl::FormatCivilTime(waiver.expires), waiver.reason));
  }
}

void Notes::NoteHosts(Report& report) const {
  NoteIfAny("rows from hosts that their kernels do not require were not judged", unrequired_hosts_, report);
  NoteIfAny("any device counts for a host without a `device` or `backend` in kernelgraph.yaml",
            unclassed_hosts_, report);
  NoteIfAny("rows that name no device were taken at their word for these hosts", unchecked_hosts_, report);
}

void Notes::NoteResults(Report& report) const {
  std::set<std::string> added;
  for (const Cell& cell : report.cells) added.insert(cell.new_cases.begin(), cell.new_cases.end());
  if (!added.empty()) {
    const std::string& baseline = options_.baseline->build;
    NoteIfAny(baseline.empty()
                  ? "the first on main, and so not compared"
                  : fmt::format("new since build {}, and so not compared", Abbreviated(baseline)),
              added, report);
  }
  std::set<std::string> failed = selection_.failed_orphan_benchmarks;
  if (report.failed_orphans.empty())
    failed.insert(selection_.failed_orphan_tests.begin(), selection_.failed_orphan_tests.end());
  if (!options_.undeclared) NoteIfAny("failed, but of no kernel", failed, report);
  for (const EvidenceFile* file : selection_.support_files) {
    const std::vector<OperationSupport>& support = file->observations().support;
    report.notes.push_back(fmt::format("{} says that a back end accepts {} of {}, which proves nothing",
                                       file->id, std::ranges::count_if(support, &OperationSupport::supported),
                                       Counted(support.size(), "operation")));
  }
  NoteOldFiles(evidence_, options_.scope.build, report);
}

}  // namespace kernelgraph::ontology

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/numbers.h"
#include "base/quoting.h"
#include "base/strings.h"
#include "cli/reports/contract_report.h"
#include "cli/reports/gate_report.h"
#include "cli/reports/names.h"
#include "ontology/evidence/build_name.h"

namespace kernelgraph::cli {
namespace {

std::string TitleOfSection(v1::Cell::Blame blame, v1::State state) {
  std::string title = state == v1::STATE_FAIL ? "failed" : NameOf(state);
  title[0] = absl::ascii_toupper(title[0]);
  if (blame == v1::Cell::BLAME_INHERITED) return title + ", as at the baseline";
  return blame == v1::Cell::BLAME_FLAKY ? title + ", and flaky" : title;
}

// One section for each state, and with a baseline for each blame. Where it is cut, each check keeps a share,
// so no kind of news is lost.
void PrintCells(const v1::GateResponse& report, bool blocking, const TextOptions& options) {
  std::map<std::pair<v1::Cell::Blame, v1::State>, std::vector<const v1::Cell*>> sections;
  for (const v1::Cell& cell : report.cells()) {
    if (Blocks(cell.state()) == blocking && cell.state() != v1::STATE_PASS)
      sections[{report.baseline().empty() ? v1::Cell::BLAME_NEW : cell.blame(), cell.state()}].push_back(
          &cell);
  }
  for (auto& [kind, cells] : sections) {
    const auto [blame, state] = kind;
    const size_t total = cells.size();
    const std::vector<Line> folded = options.all ? std::vector<Line>() : FoldClaims(cells);
    std::map<v1::Check, std::vector<Line>> by_check;
    for (const v1::Cell* cell : cells) by_check[cell->check()];
    const size_t share = cells.size() <= ListLimit(options.all)
                             ? SIZE_MAX
                             : std::max<size_t>(1, ListLimit(options.all) / by_check.size());
    for (const v1::Cell* cell : cells) {
      std::vector<Line>& rows = by_check[cell->check()];
      if (rows.size() < share)
        rows.push_back(
            {{cell->kernel(), Tone::kStrong}, cell->host(), NameOf(cell->check()), cell->reason()});
    }
    std::vector<Line> rows;
    for (const auto& [check, lines] : by_check) rows.insert(rows.end(), lines.begin(), lines.end());
    PrintHeading(fmt::format("{} ({})", TitleOfSection(blame, state), WithThousands(total)),
                 blocking ? PhraseOf(state).tone : Tone::kStrong);
    PrintCutTable(std::move(rows), ListLimit(options.all), cells.size());
    PrintCutTable(folded, ListLimit(options.all));
  }
}

}  // namespace

std::string Summary(const v1::GateResponse& report) {
  uint64_t cells = 0;
  uint64_t failed = 0;
  uint64_t unproven = 0;
  std::map<v1::State, uint64_t> excused;
  for (const v1::GateResponse::Count& count : report.counts()) {
    cells += count.cells();
    if (count.state() == v1::STATE_FAIL) {
      failed += count.cells();
    } else if (Blocks(count.state())) {
      unproven += count.cells();
    } else if (count.state() != v1::STATE_PASS) {
      excused[count.state()] += count.cells();
    }
  }
  std::vector<std::string> parts;
  const auto add = [&](uint64_t count, const std::string& what) {
    if (count > 0) parts.push_back(fmt::format("{} {}", WithThousands(count), what));
  };
  add(failed, "failed");
  add(unproven, "not proven");
  uint64_t passed = cells - failed - unproven;
  for (const auto& [state, count] : excused) passed -= count;
  add(passed, "passed");
  for (const auto& [state, count] : excused) add(count, NameOf(state));
  std::string text =
      cells == 0 ? "nothing was judged" : fmt::format("of {}, {}", Counted(cells, "cell"), Join(parts, ", "));
  if (report.attested_cells() > 0)
    text += fmt::format("; {} attested by tests", WithThousands(report.attested_cells()));
  if (report.reused_cells() > 0)
    text += fmt::format("; {} reused from other builds", WithThousands(report.reused_cells()));
  if (report.flaky_cells() > 0) text += fmt::format("; {} flaky", WithThousands(report.flaky_cells()));
  if (report.undeclared_kernels() > 0)
    text += fmt::format("; {} not judged", Counted(report.undeclared_kernels(), "undeclared kernel"));
  if (report.partial()) text += "; a partial gate, which is not the build's verdict";
  return report.refused().empty()
             ? text
             : fmt::format("{} refused; {}", Counted(report.refused_size(), "file"), text);
}

std::string Basis(const v1::GateResponse& report) {
  const v1::GateResponse::Stats& stats = report.stats();
  std::string kernels = Counted(report.selected_kernels(), "kernel");
  if (report.untimed_kernels() > 0)
    kernels += fmt::format(" ({} with no timing check)", WithThousands(report.untimed_kernels()));
  // A run can prove a kernel by its launch, with no row of its own.
  const std::string files = Counted(stats.receipt_files(), "file");
  const std::string rows = stats.witnesses() == 0
                               ? files + " of results"
                               : fmt::format("{} in {}", Counted(stats.witnesses(), "row"), files);
  if (report.scope().has_build()) {
    return fmt::format(
        "{} at build {}{}; {}", kernels, ontology::Abbreviated(report.scope().build()),
        report.baseline().empty() ? "" : ", against " + ontology::Abbreviated(report.baseline()), rows);
  }
  if (stats.builds() == 0) return fmt::format("{}; {}", kernels, rows);
  return fmt::format("{}; {} from {}, {}", kernels, rows, Counted(stats.builds(), "build"),
                     report.scope().all() ? "not tied to this checkout (see --build)"
                                          : "the newest of each kernel and host");
}

void PrintHeadline(const v1::GateResponse& report) {
  PrintLine({PhraseOf(report.verdict()), {": " + Summary(report), Tone::kStrong}});
  const bool has_contracts = report.selected_contracts() + report.descriptions() > 0;
  if (report.selected_kernels() > 0 || !has_contracts) PrintLine({Basis(report)});
  if (has_contracts) PrintLine({ContractBasis(report)});
  std::map<v1::Check, std::vector<std::string>> by_check;
  for (const v1::GateResponse::Count& count : report.counts()) {
    by_check[count.check()].push_back(
        fmt::format("{} {}", WithThousands(count.cells()), NameOf(count.state())));
  }
  std::vector<Line> rows;
  rows.reserve(by_check.size());
  for (const auto& [check, counts] : by_check) rows.push_back({NameOf(check), Join(counts, ", ")});
  PrintTable(rows);
}

void PrintRejectedFiles(const v1::GateResponse& report) {
  if (report.refused().empty()) return;
  PrintHeading(fmt::format("Refused files ({})", WithThousands(report.refused_size())), Tone::kBad);
  // Not indented, so that editors and CI find the places.
  for (const v1::Problem& problem : report.refused()) PrintLine({Describe(problem)});
  if (ErrorsGoElsewhere()) PrintProblems(report.refused());
}

void PrintBlockers(const v1::GateResponse& report) {
  if (!report.blockers().empty()) PrintHeading("Unproven as a whole", Tone::kDoubtful);
  for (const std::string& blocker : report.blockers()) PrintLine({"  ", blocker});
  if (report.changes().empty()) return;
  // Never cut: whoever accepts them has to have seen them.
  PrintHeading(fmt::format("Weaker than at the baseline ({}{})", WithThousands(report.changes_size()),
                           report.changes_accepted() ? ", accepted" : ""),
               report.changes_accepted() ? Tone::kStrong : Tone::kDoubtful);
  for (const std::string& change : report.changes()) PrintLine({"  ", change});
}

void PrintRemarks(const v1::GateResponse& report, const TextOptions& options) {
  PrintUnclaimed(report, ListLimit(options.all));
  if (!report.orphans().empty()) {
    PrintHeading(fmt::format("Orphans ({} naming no declared kernel{})",
                             Counted(report.stats().orphan_rows(), "row"),
                             options.undeclared ? "" : "; --undeclared judges them"));
    std::vector<Line> rows;
    for (const v1::GateResponse::Orphan& orphan : report.orphans()) {
      rows.push_back(
          {{orphan.name().empty() ? "(no name)" : orphan.name(), Tone::kStrong},
           fmt::format("{}, from {}{}", Counted(orphan.rows(), "row"), orphan.first_document(),
                       orphan.nearest().empty() ? "" : "; the nearest kernel is " + orphan.nearest())});
    }
    PrintCutTable(std::move(rows), ListLimit(options.all), report.orphan_names());
  }
  std::vector<Line> rows;
  for (const std::string& note : report.notes()) rows.push_back({note});
  for (const v1::Problem& warning : report.warnings()) rows.push_back({Describe(warning)});
  if (rows.empty()) return;
  PrintHeading("Warnings");
  PrintCutTable(rows, ListLimit(options.all));
}

void PrintNextSteps(const v1::GateResponse& report, const TextOptions& options) {
  std::vector<std::string> steps;
  if (!report.refused().empty())
    steps.emplace_back("Mend the refused files; nothing is proven while there are any.");
  for (const v1::Cell& cell : report.cells()) {
    if (!cell.remedy().empty() && std::ranges::find(steps, cell.remedy()) == steps.end())
      steps.push_back(cell.remedy());
  }
  if (options.why_arguments && !report.cells().empty() && Blocks(report.cells(0).state())) {
    steps.push_back("For one kernel's evidence: kernelgraph why " + ShellWord(report.cells(0).kernel()));
    for (const std::string& argument : *options.why_arguments) steps.back() += " " + ShellWord(argument);
  }
  if (!steps.empty()) PrintHeading("Next");
  for (const std::string& step : steps) PrintLine({"  ", step});
}

void PrintGate(const v1::GateResponse& report, const TextOptions& options) {
  PrintHeadline(report);
  PrintRejectedFiles(report);
  PrintCells(report, /*blocking=*/true, options);
  PrintBlockers(report);
  PrintCells(report, /*blocking=*/false, options);
  PrintRemarks(report, options);
  PrintNextSteps(report, options);
}

}  // namespace kernelgraph::cli

#include "cli/report_formats.h"

#include <absl/strings/str_replace.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <set>

#include "base/csv.h"
#include "base/files.h"
#include "base/status.h"
#include "base/strings.h"
#include "base/text.h"
#include "cli/gate_report.h"
#include "cli/names.h"

namespace kernelgraph::cli {
namespace {

constexpr std::array<std::string_view, 5> kFileFormats = {"json", "junit", "markdown", "github", "csv"};

std::string Annotation(std::string_view level, const std::string& title, const std::string& message,
                       const v1::Problem* place = nullptr) {
  const auto data = [](const std::string& text) {
    return absl::StrReplaceAll(Printable(text), {{"%", "%25"}});
  };
  const auto property = [&](const std::string& text) {
    return absl::StrReplaceAll(data(text), {{":", "%3A"}, {",", "%2C"}});
  };
  const std::string where = place == nullptr ? ""
                                             : fmt::format("file={},line={},col={},", property(place->file()),
                                                           place->line(), place->column());
  return fmt::format("::{} {}title={}::{}\n", level, where, property(title), data(message));
}

// Not by renaming: the path may be /dev/stdout, or a file that CI has made and watches.
absl::Status WriteInPlace(const std::filesystem::path& path, const std::string& bytes) {
  if (path.has_parent_path()) KG_RETURN_IF_ERROR(MakeFolder(path.parent_path()));
  std::ofstream file(path, std::ios::binary);
  file << bytes;
  file.close();
  if (file) return absl::OkStatus();
  return Error(absl::StatusCode::kUnavailable, "{} could not be written: {}", path.string(),
               std::generic_category().message(errno));
}

}  // namespace

std::string GateCsv(const v1::GateResponse& report) {
  std::string csv = "kernel,host,check,state,reason\r\n";
  for (const v1::Cell& cell : report.cells()) {
    csv += fmt::format("{},{},{},{},{}\r\n", CsvField(Printable(cell.kernel())),
                       CsvField(Printable(cell.host())), NameOf(cell.check()), NameOf(cell.state()),
                       CsvField(Printable(cell.reason())));
  }
  return csv;
}

std::string GateAnnotations(const v1::GateResponse& report, bool all) {
  // GitHub shows only the first few of each level, so the verdict leads.
  std::string lines =
      Annotation(report.exit_code() == 0 ? "notice" : "error", "kernelgraph: " + NameOf(report.verdict()),
                 Summary(report) + ". " + Basis(report));
  for (const v1::Problem& problem : report.refused())
    lines += Annotation("error", "Refused file", problem.message(), &problem);
  for (const std::string& blocker : report.blockers())
    lines += Annotation("error", "Unproven as a whole", blocker);
  constexpr size_t kCellsListed = 50;
  size_t cells = 0;
  for (const v1::Cell& cell : report.cells()) {
    if (!Blocks(cell.state()) || (++cells > kCellsListed && !all)) continue;
    lines += Annotation("error", fmt::format("{}: {}", TitleOf(cell), NameOf(cell.state())), cell.reason());
  }
  if (cells > kCellsListed && !all)
    lines += fmt::format("... and {} (--all lists them)\n", Counted(cells - kCellsListed, "more cell"));
  for (const std::string& change : report.changes())
    lines += Annotation("warning", "Weaker than at the baseline", change);
  for (const std::string& note : report.notes()) lines += Annotation("warning", "kernelgraph", note);
  for (const v1::Problem& problem : report.warnings())
    lines += Annotation("warning", "kernelgraph", problem.message(), &problem);
  return lines;
}

std::string FormatReport(const std::string& format, const v1::GateResponse& report, bool all) {
  if (format == "junit") return GateJunit(report);
  if (format == "markdown") return GateMarkdown(report, all);
  if (format == "github") return GateAnnotations(report, all);
  return format == "csv" ? GateCsv(report) : GateJson(report);
}

absl::StatusOr<std::vector<ReportFile>> ParseReportFiles(std::span<const std::string> values) {
  std::vector<ReportFile> files;
  std::set<std::filesystem::path> paths;
  for (const std::string& value : values) {
    const size_t sign = std::min(value.find('='), value.size());
    ReportFile file{value.substr(0, sign), value.substr(std::min(sign + 1, value.size()))};
    if (std::ranges::count(kFileFormats, file.format) == 0 || Trim(file.path).empty())
      return InvalidArgument("--report takes FORMAT=FILE, with one of {}; found {}", Join(kFileFormats, ", "),
                             Quoted(value));
    if (!paths.insert(std::filesystem::path(file.path).lexically_normal()).second)
      return InvalidArgument("two reports would be written to {}", Quoted(file.path));
    files.push_back(std::move(file));
  }
  return files;
}

absl::Status WriteReportFiles(std::span<const ReportFile> files, const v1::GateResponse& report, bool all) {
  absl::Status status;
  for (const ReportFile& file : files)
    status.Update(WriteInPlace(file.path, FormatReport(file.format, report, all)));
  return status;
}

}  // namespace kernelgraph::cli

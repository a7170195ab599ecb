#include "kernels/backends/opencl/oclgrind.h"

#include <re2/re2.h>
#include <unistd.h>

#include <algorithm>

#include "base/environment.h"
#include "base/strings.h"
#include "kernels/signature/word_lines.h"

namespace kernelgraph::kernels {
namespace {

// Real devices differ in their limits, and the probe's own has run the kernel.
std::vector<std::string> OclgrindCommand(const std::filesystem::path& log) {
  std::vector<std::string> command = Words(
      "--data-races --uninitialized --num-threads 1 --max-errors 50000 --max-wgsize 65536 "
      "--local-mem-size 16777216 --constant-mem-size 1073741824 --global-mem-size 1073741824 --log");
  command.insert(command.begin(), FindOclgrind().value_or("oclgrind"));
  command.push_back(log);
  return command;
}

// One instruction that a report names.
struct OclgrindAccess {
  std::string_view instruction;
  std::string group;
  std::string file;
  size_t line = 0;
};

struct OclgrindReport {
  std::string_view headline;
  std::vector<OclgrindAccess> accesses;
};

// A report is a line, and indented ones after it.
std::vector<OclgrindReport> OclgrindReports(std::string_view log) {
  static const RE2 entity(R"([Ee]ntity: .*Group\(([\d,]+)\))");
  static const RE2 place(R"(\s*At line (\d+) \(column \d+\) of (.*):)", RE2::Latin1);
  std::vector<OclgrindReport> reports;
  std::string group;
  std::string_view before;
  for (const std::string_view line : Lines(log)) {
    if (Trim(line).empty()) continue;
    OclgrindAccess access{before, group};
    if (line[0] != '\t' || reports.empty()) {
      reports.push_back({line});
    } else if (!RE2::PartialMatch(line, entity, &group) &&
               RE2::FullMatch(line, place, &access.line, &access.file)) {
      access.file = std::filesystem::path(access.file).lexically_normal();
      reports.back().accesses.push_back(std::move(access));
    }
    before = Trim(line);
  }
  return reports;
}

// Oclgrind knows of no order but a barrier's. With atomics and a fence, groups can make their own.
class OwnOrdering {
 public:
  explicit OwnOrdering(const WrittenKernel& kernel) : kernel_(kernel) {
    const std::string words = kernel.Words();
    if (!RE2::PartialMatch(words, R"(\batom(ic)?_\w+ \()")) return;
    within_groups_ = RE2::PartialMatch(words, R"(_fence \( [^)]*CLK_GLOBAL_MEM_FENCE)");
    between_groups_ = RE2::PartialMatch(words, "CLK_GLOBAL_MEM_FENCE");
  }

  bool between_groups() const { return between_groups_; }

  // Whether the kernel has what it takes to order the two accesses of a race.
  bool MayOrder(const OclgrindReport& race) const {
    return race.accesses.size() == 2 &&
           race.headline.find("data race at global memory") != std::string_view::npos &&
           (race.accesses[0].group == race.accesses[1].group ? within_groups_ : between_groups_);
  }

  // Whether its text also shows that it does.
  bool Orders(const OclgrindReport& race) {
    return MayOrder(race) && (IsWrittenInOrder(race.accesses[0], race.accesses[1]) ||
                              IsWrittenInOrder(race.accesses[1], race.accesses[0]));
  }

 private:
  struct Lines {
    std::set<size_t> fences;
    std::set<size_t> atomics;
  };

  // Whether a global fence and then an atomic stand after `early`, and an atomic before `late`.
  bool IsWrittenInOrder(const OclgrindAccess& early, const OclgrindAccess& late) {
    const auto file = kernel_.files.find(early.file);
    if (file == kernel_.files.end() || late.file != early.file) return false;
    if (!lines_.contains(early.file))
      lines_[early.file] = {LinesWith("CLK_GLOBAL_MEM_FENCE", file->second),
                            LinesWith(R"(atom(ic)?_\w+)", file->second)};
    const auto& [fences, atomics] = lines_.at(early.file);
    if (atomics.empty() || *atomics.begin() > late.line) return false;
    if (RE2::PartialMatch(early.instruction, "call .*atom(ic)?_")) return true;
    const auto next_fence = fences.lower_bound(early.line);
    const auto release = next_fence == fences.end() ? atomics.end() : atomics.lower_bound(*next_fence);
    // Under a lock, both accesses stand before the release, and the later one can be taken as `early`.
    return release != atomics.end() && (*release <= late.line || late.line <= early.line);
  }

  const WrittenKernel& kernel_;
  bool within_groups_ = false;
  bool between_groups_ = false;
  std::map<std::string, Lines> lines_;  // by file
};

// A plain read for the first guess of a compare-and-swap loop, or to spare an atomic that would change
// nothing, may be stale and do no harm. A read of the result comes further down.
bool IsGuessFor(const OclgrindAccess& read, const OclgrindAccess& atomic) {
  constexpr size_t kLoopLines = 4;
  static const RE2 forgiving("call .*atom(ic)?_(cmpxchg|xchg|min|max|or|and)");
  static const RE2 load("= load ");
  if (!RE2::PartialMatch(atomic.instruction, forgiving) || !RE2::PartialMatch(read.instruction, load))
    return false;
  const bool is_volatile = read.instruction.find("load volatile") != std::string_view::npos;
  return read.file == atomic.file && read.line <= atomic.line + (is_volatile ? kLoopLines : 0);
}

bool IsHarmlessRace(const OclgrindReport& race, OwnOrdering& ordering) {
  if (race.accesses.size() != 2) return false;
  const OclgrindAccess& first = race.accesses[0];
  const OclgrindAccess& second = race.accesses[1];
  return IsGuessFor(first, second) || IsGuessFor(second, first) || ordering.Orders(race);
}

// Garbage may be moved about in local memory, so long as no result depends on it. An index may run from one
// row of an array into the next, and one that leaves the array has a report of its own.
bool IsHarmless(const OclgrindReport& report, OwnOrdering& ordering) {
  static const RE2 harmless(
      "^Uninitialized value written to (local|private)|exceeds static array size|not aligned to the pointed");
  if (report.headline.find("data race") != std::string_view::npos) return IsHarmlessRace(report, ordering);
  return RE2::PartialMatch(report.headline, harmless);
}

std::optional<FindingKind> AccusationOf(std::string_view headline) {
  static const RE2 overrun("^Invalid (read|write) of size");
  static const RE2 race("data race at|^Work-group divergence|without waiting for events");
  static const RE2 uninitialized("^Uninitialized |depends on (an )?uninitialized");
  if (RE2::PartialMatch(headline, overrun)) return FindingKind::kOutOfBounds;
  if (RE2::PartialMatch(headline, race)) return FindingKind::kRace;
  if (RE2::PartialMatch(headline, uninitialized)) return FindingKind::kUninitialized;
  return std::nullopt;
}

// Its addresses are the simulator's own, and it has no text of an included file.
std::string WithSourceLines(const OclgrindReport& report, const WrittenKernel& kernel) {
  std::string text(report.headline.substr(0, report.headline.find(" address 0x")));
  for (const OclgrindAccess& access : report.accesses) {
    text += fmt::format("\n{}:{}", access.file, access.line);
    const auto file = kernel.files.find(access.file);
    if (file == kernel.files.end()) continue;
    const std::vector<std::string_view> lines = Split(file->second, '\n');
    if (access.line - 1 < lines.size()) text += ": " + Shortened(Trim(lines[access.line - 1]), 160);
  }
  return text;
}

// Version 21.10 loses track of some lanes of these vectors, and takes no exchange for a first write.
bool MisleadsTracking(const WrittenKernel& kernel) {
  return RE2::PartialMatch(
      kernel.Words(), R"((char|short|int|long|half|float|double|vload)(3|8|16)\b|_xchg\b|\bshuffle2?\b)");
}

SanitizerLog ReadOclgrindLog(const std::string& log, const WrittenKernel& kernel) {
  std::vector<OclgrindReport> reports = OclgrindReports(log);
  if (!reports.empty()) {
    OwnOrdering ordering(kernel);
    std::erase_if(reports, [&](const OclgrindReport& each) { return IsHarmless(each, ordering); });
    // The text need not show the order in which things run, so this accuses nobody.
    const auto is_unclear = [&](const OclgrindReport& each) { return ordering.MayOrder(each); };
    if (!reports.empty() && std::ranges::all_of(reports, is_unclear)) {
      return {.first_report = "no global fence and atomic stand between these in the text: " +
                              WithSourceLines(reports.front(), kernel)};
    }
    std::erase_if(reports, is_unclear);
  }
  if (reports.empty()) return {.is_clean = true};
  // A race is reported only at the next barrier, after the uninitialized values that it has caused.
  auto first = std::ranges::find_if(reports, [](const OclgrindReport& each) {
    return AccusationOf(each.headline) != FindingKind::kUninitialized;
  });
  if (first == reports.end() || !AccusationOf(first->headline)) first = reports.begin();
  // The cause of a fatal error is on a line of its own.
  const bool is_fatal = first->headline.starts_with("OCLGRIND FATAL") && first + 1 != reports.end();
  SanitizerLog read{.accusation = AccusationOf(first->headline),
                    .first_report = WithSourceLines(is_fatal ? first[1] : *first, kernel)};
  if (read.accusation == FindingKind::kUninitialized && MisleadsTracking(kernel)) {
    read.accusation.reset();
    read.first_report.insert(0, "with such vectors or exchanges, this may be its own mistake: ");
  }
  return read;
}

// A group that waits for another needs them all.
std::optional<std::string> OclgrindForFewGroups(const WrittenKernel& kernel) {
  if (OwnOrdering(kernel).between_groups()) return std::nullopt;
  return "OCLGRIND_QUICK=1";
}

}  // namespace

std::optional<std::filesystem::path> FindOclgrind() {
  std::vector<std::filesystem::path> places;
  const std::string search_path = EnvironmentVariable("PATH");
  for (const std::filesystem::path folder : Split(search_path, ':')) places.push_back(folder / "oclgrind");
  if (const char* chosen = std::getenv("KERNELGRAPH_OCLGRIND")) places = {chosen};
  // A relative one would mean another file in a probe's child.
  const auto found = std::ranges::find_if(places, [](const std::filesystem::path& place) {
    return place.is_absolute() && access(place.c_str(), X_OK) == 0;
  });
  return found == places.end() ? std::nullopt : std::optional(*found);
}

// A child inherits no such variable, so it is from the launcher.
bool IsUnderOclgrind() { return !EnvironmentVariable("OCLGRIND_LOG").empty(); }

std::string_view OclgrindPrelude() {
  return R"(
#define KERNELGRAPH_PAIR(x, p, first, second) ({ __typeof__(+(x)) kg_x = (x); *(p) = second; first; })
#define sincos(x, p) KERNELGRAPH_PAIR(x, p, sin(kg_x), cos(kg_x))
#define fract(x, p) KERNELGRAPH_PAIR(x, p, kg_x - floor(kg_x), floor(kg_x))
#define modf(x, p) KERNELGRAPH_PAIR(x, p, kg_x - trunc(kg_x), trunc(kg_x))
#define frexp(x, p) \
  KERNELGRAPH_PAIR(x, p, kg_x == 0 ? kg_x : ldexp(kg_x, -1 - ilogb(kg_x)), kg_x == 0 ? 0 : ilogb(kg_x) + 1)
)";
}

Sanitizer Oclgrind() {
  return {.name = "oclgrind",
          .capability = "oclgrind",
          .launcher = OclgrindCommand,
          // Version 21.10 cannot run all that its optimizer makes.
          .compiler_options = {"-cl-opt-disable"},
          .read_log = ReadOclgrindLog,
          .is_simulator = true,
          .variable_for_few_groups = OclgrindForFewGroups};
}

}  // namespace kernelgraph::kernels

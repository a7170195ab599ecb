#include "ontology/verdicts/cases.h"

#include <absl/container/flat_hash_set.h>
#include <absl/functional/function_ref.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <algorithm>

#include "base/string_map.h"

namespace kernelgraph::ontology {
namespace {

// The readings of each run, with those of all its copies.
std::vector<std::vector<const Reading*>> ByRun(std::span<const Reading> readings,
                                               absl::FunctionRef<bool(const Reading&)> takes) {
  std::vector<std::vector<const Reading*>> runs;
  for (const Reading& reading : readings) {
    if (!takes(reading)) continue;
    const auto same = std::ranges::find_if(
        runs, [&](const auto& run) { return AreOneRun(*run.front()->ref().file, *reading.ref().file); });
    (same == runs.end() ? runs.emplace_back() : *same).push_back(&reading);
  }
  return runs;
}

// The median or else the slowest of each.
std::vector<TimedRun> TimesOf(std::vector<std::vector<const Reading*>> runs, bool median) {
  std::vector<TimedRun> times;
  for (std::vector<const Reading*>& run : runs) {
    std::ranges::stable_sort(run, {}, [](const Reading* reading) { return reading->test()->time_us; });
    const TestResult& kept = *run[(run.size() - 1) / (median ? 2 : 1)]->test();
    times.push_back({*kept.time_us, kept.relative_error});
  }
  return times;
}

auto KeyOfUnnamedCase(const RowRef& ref) {
  const ObservationDetail& detail = ref.row().detail();
  const std::string_view version = detail.revision.empty() ? ref.file->build : detail.revision;
  return std::tuple(version, detail.case_name.empty() ? ref.index() : 0, std::string_view(detail.case_name),
                    std::tie(detail.entries, detail.baseline_revision, ref.row().origin->environment));
}

std::vector<Case> GroupUnnamed(Check check, std::vector<Reading> readings) {
  std::vector<std::vector<Reading>> groups;
  // Where all pass, as nearly always, it makes no difference which case each is of.
  if (std::ranges::count(readings, TestStatus::kPassed, &Reading::status) == std::ssize(readings)) {
    if (!readings.empty()) groups.push_back(std::move(readings));
  } else {
    std::map<decltype(KeyOfUnnamedCase({})), size_t> places;
    for (Reading& reading : readings) {
      const auto [entry, fresh] = places.try_emplace(KeyOfUnnamedCase(reading.ref()), groups.size());
      (fresh ? groups.emplace_back() : groups[entry->second]).push_back(std::move(reading));
    }
  }
  std::vector<Case> cases;
  cases.reserve(groups.size());
  for (std::vector<Reading>& group : groups) cases.emplace_back(check, std::move(group));
  return cases;
}

// One run cannot have been on two hosts.
void DoubtRunsOfOtherHosts(const KernelRows& rows, const std::string& host, std::span<Reading> readings) {
  if (!rows.has_copies) return;
  const auto key_of = [](const RowRef& ref) {
    return std::pair(ref.file->run, std::string_view(ref.row().origin->environment.device));
  };
  std::map<decltype(key_of({})), std::string_view> elsewhere;
  for (const auto& [other, counted] : rows.by_host) {
    const Origin* last = nullptr;
    for (const CountedRow& ref : counted) {
      if (other != host && ref.file->given_host && std::exchange(last, ref.row().origin) != ref.row().origin)
        elsewhere.emplace(key_of(ref), other);
    }
  }
  for (Reading& reading : readings) {
    const std::string_view* other = FindOrNull(elsewhere, key_of(reading.ref()));
    if (other != nullptr && reading.status() == TestStatus::kPassed)
      reading.Doubt(fmt::format("the same file was given for the host {}", *other));
  }
}

std::vector<Case> GroupNamed(Check check, std::vector<Reading> readings) {
  std::vector<std::pair<std::string_view, size_t>> order(readings.size());
  for (size_t i = 0; i < order.size(); ++i) order[i] = {readings[i].test()->name, i};
  std::ranges::sort(order);
  std::vector<Case> cases;
  cases.reserve(order.size());
  std::vector<Reading> group;
  for (size_t i = 0; i < order.size(); ++i) {
    group.push_back(std::move(readings[order[i].second]));
    if (i + 1 == order.size() || order[i + 1].first != order[i].first)
      cases.emplace_back(check, std::exchange(group, {}));
  }
  return cases;
}

}  // namespace

std::string_view Case::name() const {
  const TestResult* test = readings_.front().test();
  return test == nullptr ? std::string_view() : test->name;
}

const Reading& Case::Deciding() const {
  if (readings_.size() == 1) return readings_.front();
  if (readings_.front().rerun_rule() == RerunRule::kCleanRunSettles) return SettleByCleanRun();
  const TestStatus status = SettleByAnyPass();
  const Reading* worst = nullptr;
  double severity = 0;
  for (const Reading& reading : readings_) {
    if (reading.status() != status || (worst != nullptr && reading.Severity() <= severity)) continue;
    worst = &reading;
    severity = reading.Severity();
  }
  return *worst;
}

TestStatus Case::SettleByAnyPass() const {
  const auto has = [&](TestStatus status) {
    return std::ranges::count(readings_, status, &Reading::status) > 0;
  };
  if (!has(TestStatus::kFailed))
    return has(TestStatus::kPassed) ? TestStatus::kPassed : TestStatus::kDoubtful;
  if (check_ == Check::kParity) return TestStatus::kFailed;
  // Each run has one vote, which any failing row decides. One that is only in doubt has none.
  const auto is_failed = [](const Reading& reading) { return reading.status() == TestStatus::kFailed; };
  const size_t failing = ByRun(readings_, is_failed).size();
  absl::flat_hash_set<const EvidenceFile*> failed_files;
  for (const Reading& reading : readings_) {
    if (is_failed(reading)) failed_files.insert(reading.ref().file);
  }
  const auto votes_for = [&](const Reading& reading) {
    return reading.status() == TestStatus::kPassed && !failed_files.contains(reading.ref().file);
  };
  const size_t passing = ByRun(readings_, votes_for).size();
  return ByMajority(passing, failing, passing + failing) == State::kFail ? TestStatus::kFailed
                                                                         : TestStatus::kPassed;
}

// The file has to have passed it with the same parameters, and one that is reused never settles what one of
// the build's own says.
const Reading& Case::SettleByCleanRun() const {
  const Reading& worst = *std::ranges::max_element(readings_, {}, &Reading::status);
  if (worst.status() >= TestStatus::kExpectedFailure) return worst;
  absl::flat_hash_set<const EvidenceFile*> blemished;
  for (const Reading& reading : readings_) {
    if (reading.status() != TestStatus::kPassed) blemished.insert(reading.ref().file);
  }
  const auto rank = [&](const Reading* reading) {
    return std::tuple(!reading->ref().reused, !blemished.contains(reading->ref().file), reading->status());
  };
  // Two programs may give one index to different parameters.
  std::map<std::string, const Reading*> by_parameters;
  for (const Reading& reading : readings_) {
    const TestResult& test = *reading.test();
    const Reading*& best =
        by_parameters[test.is_test ? absl::StrReplaceAll(test.Shown(), {{"DISABLED_", ""}}) : ""];
    if (best == nullptr || rank(&reading) > rank(best)) best = &reading;
  }
  return *std::ranges::max_element(by_parameters, {}, [](const auto& entry) {
            return std::pair(entry.second->status(), !entry.second->ref().reused);
          })->second;
}

bool Case::IsFlaky() const {
  const auto failed = [](const Reading& reading) { return reading.status() >= TestStatus::kFailed; };
  const auto passed = [](const Reading& reading) {
    return reading.status() == TestStatus::kPassed || (reading.test() != nullptr && reading.test()->flaky);
  };
  return std::ranges::any_of(readings_, failed) && std::ranges::any_of(readings_, passed);
}

bool Case::IsReused() const {
  if (std::ranges::none_of(readings_, &CountedRow::reused, &Reading::ref)) return false;
  if (readings_.front().rerun_rule() == RerunRule::kAnyPassSettles) return true;
  const TestStatus status = Deciding().status();
  return std::ranges::none_of(
      readings_, [&](const Reading& reading) { return !reading.ref().reused && reading.status() == status; });
}

std::set<std::string> Case::Devices() const {
  std::set<std::string> devices;
  for (const Reading& reading : readings_) {
    if (reading.status() == TestStatus::kPassed && !reading.test()->device.empty())
      devices.insert(reading.test()->device);
  }
  return devices;
}

std::map<std::string, std::vector<TimedRun>> Case::RunsByDevice(bool as_baseline) const {
  const auto counts = [reused = IsReused()](const Reading& reading) {
    return reading.test()->time_us && reading.ref().reused == reused;
  };
  std::map<std::string, std::vector<TimedRun>> runs;
  for (const Reading& reading : readings_) {
    const std::string& device = reading.test()->device;
    if (!counts(reading) || runs.contains(device)) continue;
    const auto takes = [&](const Reading& other) { return counts(other) && other.test()->device == device; };
    runs[device] = TimesOf(ByRun(readings_, takes), /*median=*/as_baseline);
  }
  return runs;
}

std::vector<TimedRun> Case::PeersOn(const std::string& device, const std::string& except_build) const {
  if (IsReused()) return {};
  const auto is_peer = [&](const Reading& reading) {
    return reading.test()->time_us && reading.ref().reused && reading.test()->device == device &&
           reading.ref().file->build != except_build;
  };
  return TimesOf(ByRun(readings_, is_peer), /*median=*/false);
}

const Case* Cases::Find(std::string_view name) const {
  const auto found = std::ranges::lower_bound(named, name, {}, &Case::name);
  return found != named.end() && found->name() == name ? &*found : nullptr;
}

bool Cases::Has(const NamePattern& pattern) const {
  return std::ranges::any_of(named,
                             [&](const Case& each) { return pattern.Matches(*each.Deciding().test()); });
}

Cases CasesOf(const Kernel& kernel, const KernelRows& rows, Check check, const std::string& host,
              const CaseOptions& options) {
  const std::span<const CountedRow> counted = rows.On(host);
  // A kernel's rows lie in as many files, so each is a cache miss; this lets the misses overlap.
  for (const CountedRow& ref : counted) {
    __builtin_prefetch(&ref.row().cos);
    __builtin_prefetch(&ref.row().test);
  }
  std::vector<Reading> unnamed;
  std::vector<Reading> named;
  if (!counted.empty()) (counted.front().row().test == nullptr ? unnamed : named).reserve(counted.size());
  std::map<std::pair<const EvidenceFile*, std::string>, size_t> ordinals;
  for (const CountedRow& ref : counted) {
    std::optional<Reading> reading;
    if (options.compares_bare_times && IsBareTime(ref.row())) {
      std::string name = NameOfCase(ref.row());
      if (ref.row().case_name().empty())
        name += fmt::format("{}timing {}", name.empty() ? "" : " ", ++ordinals[{ref.file, name}]);
      reading = Reading::OfBareTime(ref, name);
    } else {
      reading = Reading::Of(kernel, check, ref);
    }
    if (!reading) continue;
    if (reading->test() != nullptr) {
      if (ref.reused || ref.file->build != options.baseline_build) named.push_back(*std::move(reading));
    } else if (check == Check::kParity || kernel.probe == nullptr ||
               ref.row().detail().baseline_revision == options.timed_against) {
      unnamed.push_back(*std::move(reading));
    }
  }
  if (!named.empty()) DoubtRunsOfOtherHosts(rows, host, named);
  return {GroupUnnamed(check, std::move(unnamed)), GroupNamed(check, std::move(named))};
}

}  // namespace kernelgraph::ontology

// Since when a cell has blocked: the search among a build's ancestors.
#include <algorithm>
#include <map>

#include "base/bisection.h"
#include "base/status.h"
#include "base/strings.h"
#include "ontology/evidence/build_name.h"
#include "ontology/evidence/history.h"
#include "server/projects/stored_history.h"
#include "server/queries/convert.h"
#include "server/queries/queries.h"

namespace kernelgraph::server {
namespace {

using Trace = v1::TraceFaultsResponse::Trace;

bool HasRowsFrom(const std::string& host, const ontology::Build& build) {
  return host.empty() || build.contents.hosts.contains(host);
}

void SetPoint(const ontology::Build& build, v1::TraceFaultsResponse::Point& point) {
  point.set_build(build.name);
  *point.mutable_commit() = ToProto(*build.commit);
}

// The second descends from the first.
uint64_t CommitsBetween(const ontology::EvidenceIndex& index, const ontology::Build& good,
                        const ontology::Build& bad, size_t builds_apart) {
  const ontology::Commit* commit = bad.commit.get();
  if (commit->sha == good.name) return 0;
  uint64_t count = ontology::IsScratch(bad.name) ? 1 : 0;
  for (; count < builds_apart * ontology::kMaxCommitsBetweenBuilds; ++count) {
    commit = commit->parents.empty() ? nullptr : index.FindCommit(commit->parents.front());
    if (commit == nullptr || commit->sha == good.name) break;
  }
  return count;
}

// Each ancestor is judged once, for all cells.
class Tracer {
 public:
  Tracer(const QueryContext& context, std::span<const ontology::Cell> cells) : context_(context) {
    const ontology::EvidenceIndex& index = context.state().index;
    // Clients say what the parents are, so nothing rules out a circle.
    const size_t most = std::min(index.totals().builds, kLongestLine);
    for (const ontology::Build* build = context.build(); build != nullptr && line_.size() < most;
         build = ParentBuild(index, *build))
      line_.push_back(build);
    line_.push_back(nullptr);
    std::ranges::reverse(line_);

    for (const ontology::Cell& cell : cells) {
      kernels_.insert(cell.kernel);
      needs_baselines_ |= cell.check != ontology::Check::kParity || cell.state != ontology::State::kFail;
    }
    for (const auto& [old, now] : context.declarations()->renamed) {
      if (kernels_.contains(CurrentId(old))) kernels_.insert(old);
    }
  }

  absl::StatusOr<Trace> Of(const ontology::Cell& cell) {
    is_cut_short_ = false;
    KG_ASSIGN_OR_RETURN(Bracket bracket, AmongMeasured(cell));
    // Builds without rows of their own may still reuse those of either end.
    const auto counting_unknown_as = [&](Mark unknown) {
      return [&, unknown](size_t place) -> absl::StatusOr<Mark> {
        KG_ASSIGN_OR_RETURN(const Mark mark, MarkOf(cell, place));
        return mark == Mark::kSkipped ? unknown : mark;
      };
    };
    if (bracket.good > 0) {
      KG_ASSIGN_OR_RETURN(const Bracket older, Narrow(bracket, counting_unknown_as(Mark::kBad)));
      bracket.good = older.good;
    }
    const bool has_bad = bracket.bad + 1 < line_.size() || IsBad(cell, cell.state);
    if (has_bad) {
      KG_ASSIGN_OR_RETURN(const Bracket newer, Narrow(bracket, counting_unknown_as(Mark::kGood)));
      bracket.bad = newer.bad;
    }

    Trace trace;
    trace.set_kernel(cell.kernel);
    trace.set_host(cell.host);
    trace.set_check(ToProto(cell.check));
    trace.set_state(ToProto(cell.state));
    trace.set_cut_short(is_cut_short_ || (bracket.good == 0 && line_.size() > kLongestLine));
    if (bracket.good > 0) SetPoint(*line_[bracket.good], *trace.mutable_last_good());
    if (has_bad) SetPoint(*line_[bracket.bad], *trace.mutable_first_bad());
    if (bracket.good > 0 && has_bad)
      trace.set_unmeasured_commits(CommitsBetween(context_.state().index, *line_[bracket.good],
                                                  *line_[bracket.bad], bracket.bad - bracket.good));
    return trace;
  }

 private:
  using States = std::map<std::tuple<std::string, std::string, ontology::Check>, ontology::State>;

  static constexpr size_t kLongestLine = 5000;
  static constexpr size_t kMostJudged = 100;
  // Beyond so many, the steps back double, so that what is left of kMostJudged reaches the line's start.
  static constexpr size_t kTakenOneByOne = 64;

  static bool IsBad(const ontology::Cell& cell, ontology::State state) {
    return state == ontology::State::kFail || (state == cell.state && state < ontology::State::kStale);
  }

  std::string CurrentId(const std::string& id) const {
    const ontology::Declarations& declarations = *context_.declarations();
    return declarations.WithId(id) != nullptr ? id : ontology::Renamed(declarations.renamed, id);
  }

  // Among the builds that have rows from the cell's host. The good end is 0 if none is good.
  absl::StatusOr<Bracket> AmongMeasured(const ontology::Cell& cell) {
    std::vector<size_t>& places = measured_[cell.host];
    for (size_t place = places.empty() ? 0 : line_.size(); place < line_.size(); ++place) {
      if (place == 0 || place + 1 == line_.size() || HasRowsFrom(cell.host, *line_[place]))
        places.push_back(place);
    }
    const auto mark_of = [&](size_t i) { return MarkOf(cell, places[i]); };
    Bracket bracket{0, places.size() - 1};
    for (size_t i = bracket.bad, step = 1; i > 1 && bracket.good == 0;) {
      if (places.size() - i > kTakenOneByOne) step *= 2;
      const size_t taken = std::min(step, i - 1);
      // The cell may have passed for a while in the builds that are stepped over.
      is_cut_short_ |= taken > 1;
      i -= taken;
      KG_ASSIGN_OR_RETURN(const Mark mark, mark_of(i));
      if (mark != Mark::kSkipped) (mark == Mark::kGood ? bracket.good : bracket.bad) = i;
    }
    if (bracket.good > 0) {
      KG_ASSIGN_OR_RETURN(bracket, Narrow(bracket, mark_of));
    }
    return Bracket{places[bracket.good], places[bracket.bad]};
  }

  absl::StatusOr<Mark> MarkOf(const ontology::Cell& cell, size_t place) {
    if (!judged_.contains(place)) {
      is_cut_short_ |= judged_.size() == kMostJudged;
      if (judged_.size() == kMostJudged) return Mark::kSkipped;
      KG_ASSIGN_OR_RETURN(judged_[place], StatesIn(*line_[place]));
    }
    const ontology::State* state = FindOrNull(judged_[place], std::tuple(cell.kernel, cell.host, cell.check));
    if (state == nullptr) return Mark::kSkipped;
    if (*state == ontology::State::kPass || *state == ontology::State::kExempt) return Mark::kGood;
    return IsBad(cell, *state) ? Mark::kBad : Mark::kSkipped;
  }

  absl::StatusOr<States> StatesIn(const ontology::Build& build) const {
    States states;
    const absl::StatusOr<QueryContext> other = context_.OfBuild(build.name, needs_baselines_);
    if (absl::IsInvalidArgument(other.status())) return states;
    KG_RETURN_IF_ERROR(other.status());
    ontology::GateOptions options = other->options();
    // Each name is tried on every kernel.
    constexpr size_t kMostNamed = 50;
    options.kernels.assign(kernels_.begin(),
                           kernels_.size() > kMostNamed ? kernels_.begin() : kernels_.end());
    KG_ASSIGN_OR_RETURN(const ontology::Report report, other->Judge(options));
    for (const ontology::Cell& cell : report.cells) {
      if (kernels_.contains(cell.kernel))
        states[{CurrentId(cell.kernel), cell.host, cell.check}] = cell.state;
    }
    return states;
  }

  const QueryContext& context_;
  std::vector<const ontology::Build*> line_;  // null, and then from the oldest to the judged build
  std::set<std::string> kernels_;             // with their former ids
  bool needs_baselines_ = false;
  std::map<std::string, std::vector<size_t>> measured_;  // by host
  std::map<size_t, States> judged_;
  bool is_cut_short_ = false;
};

}  // namespace

absl::StatusOr<std::vector<Trace>> TraceCells(const QueryContext& context,
                                              std::span<const ontology::Cell> cells) {
  std::vector<Trace> traces;
  if (context.build() == nullptr || context.build()->commit == nullptr) return traces;
  const auto excused = std::ranges::find_if_not(cells, ontology::Blocks, &ontology::Cell::state);
  cells = {cells.begin(), excused};
  Tracer tracer(context, cells);
  KG_RETURN_IF_ERROR(context.status());
  for (const ontology::Cell& cell : cells) {
    KG_ASSIGN_OR_RETURN(traces.emplace_back(), tracer.Of(cell));
  }
  KG_RETURN_IF_ERROR(context.status());
  return traces;
}

absl::StatusOr<v1::TraceFaultsResponse> Answer(Catalog& catalog, const v1::TraceFaultsRequest& request) {
  if (request.kernel().empty()) return InvalidArgument("`kernel` is blank");
  v1::GateRequest gate = request.gate();
  gate.clear_record();
  gate.clear_families();
  gate.clear_kernels();
  gate.add_kernels(request.kernel());
  KG_ASSIGN_OR_RETURN(const QueryContext context, QueryContext::Open(catalog, gate));
  KG_ASSIGN_OR_RETURN(ontology::Report report, context.Judge(context.options()));
  const std::vector<const ontology::Declared*> found = context.declarations()->Find(request.kernel());
  if (found.size() > 1)
    return InvalidArgument("{} fits several kernels; give its id", Quoted(request.kernel()));
  const std::string& id = found.empty() ? request.kernel() : found.front()->id;
  std::erase_if(report.cells, [&](const ontology::Cell& cell) { return cell.kernel != id; });
  if (found.empty() && report.cells.empty())
    return absl::NotFoundError(context.declarations()->NoSuchKernel(request.kernel()));
  KG_ASSIGN_OR_RETURN(const std::vector<Trace> traces, TraceCells(context, report.cells));
  v1::TraceFaultsResponse response;
  response.mutable_traces()->Add(traces.begin(), traces.end());
  const ontology::Kernel* kernel = context.declarations()->KernelWithId(id);
  response.set_has_probe(kernel != nullptr && kernel->probe != nullptr);
  return response;
}

}  // namespace kernelgraph::server

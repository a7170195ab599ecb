#include <ranges>

#include "base/status.h"
#include "base/strings.h"
#include "kernels/probe/sampling.h"
#include "ontology/evidence/history.h"
#include "ontology/verdicts/baseline/main_line.h"
#include "ontology/verdicts/past.h"
#include "ontology/verdicts/reading.h"
#include "ontology/verdicts/selection.h"
#include "server/projects/file_cache.h"
#include "server/queries/convert.h"
#include "server/queries/queries.h"
#include "server/queries/query_context.h"

namespace kernelgraph::server {
namespace {

// By its own name, or else by its new one if no other kernel has taken over the old.
bool IsOfKernel(const ontology::Kernel& kernel, const ontology::Declarations& declarations,
                const std::string& name, const ontology::TestResult* test) {
  const auto takes_it = [&](const ontology::Kernel& taker) { return TakesRow(taker, name, test); };
  if (takes_it(kernel)) return true;
  const ontology::Renames& renames = declarations.renamed;
  return !renames.empty() &&
         (test == nullptr ? kernel.names.contains(ontology::Renamed(renames, name))
                          : TakesResult(kernel, Renamed(renames, *test))) &&
         std::ranges::none_of(declarations.kernels, takes_it);
}

// The rows of one kernel, whether or not they count. Those of a year would be far too many, so it has those
// in scope, each host's latest, and those of as many builds as can be read in a second or so.
class KernelFiles {
 public:
  KernelFiles(const ontology::Kernel& kernel, const QueryContext& context,
              const v1::GetHistoryRequest& request)
      : kernel_(kernel),
        context_(context),
        index_(context.state().index),
        request_(request),
        check_(request.check()) {}

  // Oldest first.
  std::vector<ontology::FilePart> Find(const ontology::RowFilter& filter) {
    for (const ontology::FilePart& part : filter.Parts()) Add(*part.entry);
    const ontology::Build* own = context_.build();
    if (request_.along_branch() && own != nullptr && own->commit != nullptr) {
      AddAncestors(own);
    } else if (!request_.only_counting()) {
      AddOthers(filter);
    }
    std::vector<ontology::FilePart> parts;
    parts.reserve(parts_.size());
    for (auto& [place, part] : parts_) parts.push_back(std::move(part));
    return parts;
  }

  size_t builds_left_out() const { return builds_left_out_; }

 private:
  static constexpr size_t kMostRows = 1'000'000;
  static constexpr size_t kMostBuilds = 2000;

  void AddOthers(const ontology::RowFilter& filter) {
    // Those of an old build are the ones before it.
    const size_t builds = index_.totals().builds;
    const ontology::Build* own = context_.build();
    size_t taken = AddBuildsFrom(builds);
    if (own != nullptr && own->place + taken <= builds) taken += AddBuildsFrom(own->place);
    builds_left_out_ = builds - taken;
    for (const std::string& host : index_.Hosts()) {
      for (const auto aspect :
           {ontology::Aspect::kAny, ontology::Aspect::kParity, ontology::Aspect::kTiming}) {
        const ontology::FileEntry* latest =
            builds_left_out_ == 0 ? nullptr : filter.LatestFileOf(kernel_, host, aspect);
        if (latest != nullptr) Add(*latest);
      }
    }
  }

  // Tests far outnumber benchmarks, and must not leave a plot of times with a handful of builds.
  void AddAncestors(const ontology::Build* build) {
    constexpr size_t kMostAncestors = 100;
    constexpr size_t kRowsOfEachKind = 250'000;
    size_t rows = 0;
    for (size_t left = kMostAncestors; build != nullptr && left > 0 && !request_.only_counting(); --left) {
      for (const ontology::FileEntry* file : index_.FilesOf(build->name)) rows += Add(*file) ? file->rows : 0;
      build = BuildBefore(index_, *build);
      if (rows < kRowsOfEachKind) continue;
      if (check_ != v1::CHECK_UNSPECIFIED) return;
      check_ = v1::CHECK_TIMING;
      names_.clear();
      rows = 0;
    }
  }

  // Backwards. Returns how many.
  size_t AddBuildsFrom(uint64_t place) {
    size_t builds = 0;
    size_t rows = 0;
    const auto add = [&](const ontology::Build& build) {
      for (const ontology::FileEntry* file : index_.FilesOf(build.name)) rows += Add(*file) ? file->rows : 0;
      return ++builds < kMostBuilds && rows < kMostRows;
    };
    index_.VisitBuilds(ontology::Order::kDown, add, place);
    return builds;
  }

  // False if it has no row that is asked for.
  bool Add(const ontology::FileEntry& file) {
    ontology::FilePart part{&file};
    for (const ontology::Listing::Part& listed : index_.ListingOf(file).parts) {
      if (!Allows(request_.hosts(), listed.host)) continue;
      for (const uint64_t chunk : listed.chunks)
        std::ranges::copy(NamesIn(chunk), std::back_inserter(part.names));
    }
    // Rows with another sha are not listed.
    const bool has_unlisted = !std::ranges::all_of(file.sites, &ontology::Site::is_witness);
    if (part.names.empty() && !has_unlisted) return false;
    std::ranges::sort(part.names);
    // To cut a small file takes longer than to go through it.
    constexpr size_t kSmall = 4096;
    if (has_unlisted || file.rows <= kSmall) part.names.clear();
    parts_.try_emplace(file.place, std::move(part));
    return true;
  }

  const std::vector<uint64_t>& NamesIn(uint64_t chunk) {
    const auto [known, is_new] = names_.try_emplace(chunk);
    const uint64_t aspect = BitOf(check_ == v1::CHECK_TIMING   ? ontology::Aspect::kTiming
                                  : check_ == v1::CHECK_PARITY ? ontology::Aspect::kParity
                                                               : ontology::Aspect::kAny);
    for (const ontology::ListedRow& row :
         is_new ? index_.ChunkAt(chunk) : std::span<const ontology::ListedRow>()) {
      if ((row.aspects & aspect) != 0 &&
          IsOfKernel(kernel_, *context_.declarations(), row.kernel, row.test.get()))
        known->second.push_back(ontology::StableHash(row.name()));
    }
    return known->second;
  }

  const ontology::Kernel& kernel_;
  const QueryContext& context_;
  const ontology::EvidenceIndex& index_;
  const v1::GetHistoryRequest& request_;
  v1::Check check_;  // of the rows that it takes
  std::map<ontology::FilePlace, ontology::FilePart> parts_;
  absl::flat_hash_map<uint64_t, std::vector<uint64_t>>
      names_;  // the hashes of those that are asked for, by chunk
  size_t builds_left_out_ = 0;
};

// Newest first.
std::vector<ontology::RowRef> RowsOf(const ontology::Kernel& kernel,
                                     const ontology::Declarations& declarations,
                                     const ontology::Evidence::Files& files) {
  std::vector<ontology::RowRef> rows;
  for (const ontology::EvidenceFile* file : std::views::reverse(files)) {
    for (const ontology::Observation& row : file->observations().rows) {
      if (IsOfKernel(kernel, declarations, row.name, std::to_address(row.test))) rows.push_back({file, &row});
    }
  }
  return rows;
}

v1::GetHistoryResponse::Entry EntryOf(const ontology::Kernel& kernel, ontology::RowRef ref, bool ambiguous,
                                      const ontology::RowFilter& filter) {
  v1::GetHistoryResponse::Entry entry;
  entry.set_document(ref.file->id);
  entry.set_row_index(static_cast<uint32_t>(ref.index()));
  entry.set_build(ref.file->build);
  *entry.mutable_row() = ToProto(ref.row());
  entry.set_objection(filter.Objection(kernel, ref));
  entry.set_counts(entry.objection().empty());
  for (const ontology::Check check : {ontology::Check::kParity, ontology::Check::kTiming}) {
    const std::optional<ontology::CheckResult> judged = JudgeAlone(kernel, check, {ref, ambiguous});
    if (!judged) continue;
    auto& result = check == ontology::Check::kParity ? *entry.mutable_parity() : *entry.mutable_timing();
    result.set_state(ToProto(judged->state));
    result.set_reason(judged->reason);
  }
  return entry;
}

// The times that main holds the scope's build to.
class Anchors {
 public:
  explicit Anchors(const QueryContext& context)
      : line_(context.options().baseline ? context.options().baseline->main_line : nullptr) {}

  void Give(const ontology::Observation& row, v1::GetHistoryResponse::Entry& entry) {
    if (line_ == nullptr || !row.time_us) return;
    const bool is_benchmark = row.test != nullptr;
    // As the cases of a receipt are named, where it has one row without a name.
    const std::string name =
        is_benchmark ? row.test->name
                     : std::string(Trim(NameOfCase(row) + (row.case_name().empty() ? " timing 1" : "")));
    const auto [known, is_new] = found_.try_emplace({row.origin->host, is_benchmark ? "" : row.name, name});
    if (is_new) known->second = Find(known->first);
    if (known->second == nullptr) return;
    const ontology::PastTimes* times =
        FindOrNull(known->second->times, is_benchmark ? row.test->device : row.origin->environment.device);
    if (times == nullptr || !times->anchor || times->anchor->runs.empty()) return;
    std::vector<double> runs(times->anchor->runs.size());
    std::ranges::transform(times->anchor->runs, runs.begin(), &ontology::TimedRun::time_us);
    entry.set_anchor_us(kernels::Median(runs));
    entry.set_anchor_build(times->anchor->build);
  }

 private:
  using Key = std::array<std::string, 3>;  // host, row name, case

  const ontology::PastCase* Find(const Key& key) const {
    const auto* list = FindOrNull(line_->cases, std::pair(key[0], ontology::Check::kTiming));
    if (list == nullptr) return nullptr;
    const auto found = std::ranges::find_if(*list->cases, [&](const auto& past) {
      return past->row_name == key[1] && past->result.name == key[2];
    });
    return found == list->cases->end() ? nullptr : found->get();
  }

  std::shared_ptr<const ontology::MainLine> line_;
  std::map<Key, const ontology::PastCase*> found_;
};

absl::StatusOr<v1::GetHistoryResponse> ContractHistory(const ontology::DeclaredContract& contract,
                                                       const QueryContext& context) {
  v1::GetHistoryResponse response;
  *response.mutable_kernel() = ToProto(contract, *context.declarations());
  response.set_declared(true);
  AddVerifications(*contract.contract,
                   ontology::ClaimsJudge(*context.declarations(), context.evidence(), context.options()),
                   response);
  KG_RETURN_IF_ERROR(context.status());
  return response;
}

}  // namespace

absl::StatusOr<v1::GetHistoryResponse> Answer(Catalog& catalog, const v1::GetHistoryRequest& request) {
  KG_RETURN_IF_ERROR(CheckLists(request));
  const v1::Check check = request.check();
  if (check != v1::CHECK_UNSPECIFIED && check != v1::CHECK_PARITY && check != v1::CHECK_TIMING) {
    return InvalidArgument("rows speak only to parity and timing");
  }
  KG_ASSIGN_OR_RETURN(const QueryContext context,
                      QueryContext::Open(catalog, request.project(), request.scope(), request.page_token()));
  const ontology::Declarations& declarations = *context.declarations();
  const std::vector<const ontology::Declared*> found = declarations.Find(request.kernel());
  if (found.size() > 1) {
    std::vector<std::string> ids(found.size());
    std::ranges::transform(found, ids.begin(), &ontology::Kernel::id);
    return InvalidArgument("{} fits several kernels; name one of {}", Quoted(request.kernel()), ListOf(ids));
  }
  const ontology::Kernel* declared = found.empty() ? nullptr : declarations.KernelWithId(found.front()->id);
  if (!found.empty() && declared == nullptr)
    return ContractHistory(*declarations.ContractWithId(found.front()->id), context);
  const ontology::Kernel kernel =
      found.empty() ? UndeclaredKernel(declarations, request.kernel()) : *declared;
  const ontology::RowFilter filter(declarations, context.evidence(), context.options().scope);
  KernelFiles files(kernel, context, request);
  std::vector<ontology::RowRef> rows =
      RowsOf(kernel, declarations, context.evidence().Read(files.Find(filter)));
  const bool is_known = !found.empty() || !rows.empty() ||
                        std::ranges::any_of(context.state().index.Hosts(), [&](const std::string& host) {
                          return filter.LatestFileOf(kernel, host, ontology::Aspect::kAny) != nullptr;
                        });
  KG_RETURN_IF_ERROR(context.status());
  if (!is_known) return Error(absl::StatusCode::kNotFound, "{}", declarations.NoSuchKernel(request.kernel()));

  std::erase_if(rows, [&](ontology::RowRef ref) {
    return !Allows(request.hosts(), ref.host()) ||
           (check == v1::CHECK_PARITY && !ref.row().SpeaksToParity()) ||
           (check == v1::CHECK_TIMING && !ref.row().SpeaksToTiming()) ||
           (request.only_counting() && !Counts(filter.EligibilityOf(kernel, ref)));
  });
  v1::GetHistoryResponse response;
  *response.mutable_kernel() = ToProto(kernel, declarations);
  response.set_declared(!found.empty());
  response.set_total_entries(rows.size());
  response.set_builds_left_out(files.builds_left_out());
  Anchors anchors(context);
  for (const ontology::RowRef ref : context.Page(rows, request.page_size(), response)) {
    v1::GetHistoryResponse::Entry& entry = *response.add_entries() =
        EntryOf(kernel, ref, declarations.KernelsNamedByRow(ref.row().name).size() > 1, filter);
    anchors.Give(ref.row(), entry);
    // So that a case stays one line of a plot.
    if (request.along_branch() && ref.row().test != nullptr)
      entry.mutable_row()->set_case_name(ontology::Renamed(declarations.renamed, entry.row().case_name()));
  }
  KG_RETURN_IF_ERROR(context.status());
  return response;
}

}  // namespace kernelgraph::server

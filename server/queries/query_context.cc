#include "server/queries/query_context.h"

#include "base/numbers.h"
#include "base/strings.h"
#include "ontology/evidence/build_name.h"
#include "ontology/evidence/history.h"
#include "ontology/evidence/rejections.h"
#include "ontology/facts/validation.h"
#include "ontology/formats/rdf_files.h"
#include "server/access/rules.h"
#include "server/queries/convert.h"

namespace kernelgraph::server {
namespace {

absl::Status BlameRefusal(absl::Status opened, const v1::Scope& scope, const std::vector<Problem>& refused) {
  if (!absl::IsInvalidArgument(opened) || !scope.has_build()) return opened;
  return UnknownForRefusal(std::move(opened), refused);
}

}  // namespace

absl::StatusOr<PageToken> PageToken::Parse(const std::string& token) {
  if (token.empty()) return PageToken();
  const std::vector<std::string_view> parts = Split(token, '.');
  const int64_t sequence = ParseInteger(parts.front()).value_or(-1);
  const int64_t offset = ParseInteger(parts.back()).value_or(-1);
  if (parts.size() != 2 || sequence < 0 || offset < 0)
    return InvalidArgument("{} is not a page token", Quoted(token));
  return PageToken{static_cast<uint64_t>(sequence), static_cast<uint64_t>(offset)};
}

std::string PageToken::ToString() const { return fmt::format("{}.{}", sequence, offset); }

size_t PageSize(uint32_t requested) {
  constexpr uint32_t kDefault = 1000;
  constexpr uint32_t kLargest = 100'000;
  return requested == 0 ? kDefault : std::min(requested, kLargest);
}

v1::Scope ScopeOfBuild(const std::string& build) {
  v1::Scope scope;
  if (!build.empty()) scope.set_build(build);
  return scope;
}

absl::StatusOr<std::string> ResolveBuildOrBranch(const ontology::EvidenceIndex& index,
                                                 const std::string& wanted) {
  absl::StatusOr<std::string> build = index.ResolveBuild(wanted);
  const ontology::Build* newest =
      build.ok() || Trim(wanted).empty() ? nullptr : NewestOn(index, Trim(wanted));
  KG_RETURN_IF_ERROR(index.status());
  return newest == nullptr ? build : newest->name;
}

absl::StatusOr<QueryContext> QueryContext::OpenToList(Catalog& catalog, const std::string& project,
                                                      const v1::Scope& scope, const std::string& page_token) {
  KG_ASSIGN_OR_RETURN(const std::string name, ProjectName(project));
  KG_ASSIGN_OR_RETURN(const PageToken token, PageToken::Parse(page_token));
  QueryContext context;
  context.catalog_ = &catalog;
  context.project_name_ = name;
  KG_ASSIGN_OR_RETURN(context.project_, catalog.ForReading(name));
  context.state_ = page_token.empty() ? context.project_->State() : context.project_->StateAt(token.sequence);
  if (context.state_ == nullptr)
    return absl::AbortedError("the page token has expired; start from the first page");
  context.offset_ = token.offset;
  context.evidence_ = context.project_->EvidenceOf(*context.state_);
  if (scope.all()) {
    KG_RETURN_IF_ERROR(context.project_->CheckRoomForAllRows(*context.state_, kBytesOfARow,
                                                             "ask for one build, or for the newest"));
  }
  ontology::GateOptions& options = context.options_;
  options.apply_shapes = ontology::ApplyShapes;
  options.today = catalog.clock().Today();
  options.rejected = context.state_->rejected;
  KG_ASSIGN_OR_RETURN(options.scope.devices, catalog.Devices(name));
  KG_RETURN_IF_ERROR(BlameRefusal(context.UseScope(scope), scope, options.rejected));
  return context;
}

absl::StatusOr<QueryContext> QueryContext::Open(Catalog& catalog, const std::string& project,
                                                const v1::Scope& scope, const std::string& page_token) {
  KG_ASSIGN_OR_RETURN(QueryContext context, OpenToList(catalog, project, scope, page_token));
  KG_RETURN_IF_ERROR(context.UseFlags({.fresh = scope.fresh()}, /*anew=*/false));
  return context;
}

absl::StatusOr<QueryContext> QueryContext::Open(Catalog& catalog, const v1::GateRequest& request) {
  KG_RETURN_IF_ERROR(CheckLists(request));
  std::vector<Problem> refused;
  for (const v1::Problem& problem : request.refused()) refused.push_back(FromProto(problem));
  absl::StatusOr<QueryContext> opened =
      OpenToList(catalog, request.project(), request.scope(), request.page_token());
  KG_RETURN_IF_ERROR(BlameRefusal(opened.status(), request.scope(), refused));
  QueryContext context = *std::move(opened);
  ontology::GateOptions& options = context.options_;
  options.kernels = {request.kernels().begin(), request.kernels().end()};
  options.families = {request.families().begin(), request.families().end()};
  options.only_new = request.only_new();
  for (const int number : request.checks()) {
    KG_ASSIGN_OR_RETURN(const ontology::Check check, CheckFromProto(number));
    options.checks.insert(check);
  }
  std::ranges::move(refused, std::back_inserter(options.rejected));
  // Shapes that were sent are meant to be kept, whichever checks are listed.
  if (!request.shapes().empty() && !options.checks.empty()) options.checks.insert(ontology::Check::kPolicy);
  if (const std::string& set = request.declaration_set(); !set.empty()) {
    const bool is_known = context.state_->index.HasSet(set);
    KG_RETURN_IF_ERROR(context.status());
    if (!is_known) return InvalidArgument("the project has no set of declarations {}", Quoted(set));
    KG_RETURN_IF_ERROR(context.UseSet(set));
  }
  ontology::RecordedGate::Flags flags{request.baseline(), request.accept_changes(), request.scope().fresh(),
                                      request.undeclared(), std::string(Trim(request.default_host()))};
  for (const v1::RdfFile& file : request.shapes()) {
    std::string name = file.name();
    while (!flags.shapes.try_emplace(name, file.content()).second) name.insert(0, "./");
  }
  KG_RETURN_IF_ERROR(context.UseFlags(std::move(flags), request.record()));
  return context;
}

absl::StatusOr<QueryContext> QueryContext::OfBuild(const std::string& build, bool with_baseline) const {
  QueryContext other;
  other.catalog_ = catalog_;
  other.project_name_ = project_name_;
  other.project_ = project_;
  other.state_ = state_;
  other.evidence_ = project_->EvidenceOf(*state_);
  other.options_ = {.scope = {.devices = options_.scope.devices},
                    .kernels = options_.kernels,
                    .checks = options_.checks,
                    .today = options_.today,
                    .apply_shapes = options_.apply_shapes,
                    .measures_errors = true};
  KG_RETURN_IF_ERROR(other.UseScope(ScopeOfBuild(build)));
  KG_RETURN_IF_ERROR(other.UseFlags({.baseline = std::string(with_baseline ? "" : kNoBaseline),
                                     .undeclared = flags_.undeclared,
                                     .default_host = flags_.default_host},
                                    /*anew=*/false));
  return other;
}

absl::Status QueryContext::UseScope(const v1::Scope& scope) {
  const ontology::EvidenceIndex& index = state_->index;
  std::string& build = options_.scope.build;
  if (scope.has_build()) {
    KG_ASSIGN_OR_RETURN(build, ResolveBuildOrBranch(index, scope.build()));
  } else if (scope.has_branch() && Trim(scope.branch()).empty()) {
    return InvalidArgument("the branch is blank; is the variable that should hold it set?");
  } else if (const ontology::Build* newest = scope.all() ? nullptr : NewestOn(index, Trim(scope.branch()))) {
    build = newest->name;
  } else if (scope.has_branch()) {
    KG_RETURN_IF_ERROR(status());
    return InvalidArgument("no build was sent from a branch called {}", Quoted(scope.branch()));
  }
  using enum ontology::Scope::Kind;
  options_.scope.kind = scope.all() ? kAllRows : kNewest;
  if (!build.empty()) options_.scope.kind = kBuild;
  origin_ = index.DeclarationsOf(build);
  KG_RETURN_IF_ERROR(status());
  return UseSet(origin_.set);
}

absl::Status QueryContext::UseFlags(ontology::RecordedGate::Flags flags, bool anew) {
  const ontology::Build* own = build();
  const ontology::RecordedGate* recorded = anew || own == nullptr ? nullptr : own->gate.get();
  const bool has_recorded_baseline = recorded != nullptr && flags.baseline.empty();
  if (recorded != nullptr) {
    if (has_recorded_baseline) flags.baseline = recorded->flags.baseline;
    flags.accept_changes |= has_recorded_baseline && recorded->flags.accept_changes;
    flags.fresh |= recorded->flags.fresh;
    flags.undeclared |= recorded->flags.undeclared;
    if (flags.default_host.empty()) flags.default_host = recorded->flags.default_host;
    flags.shapes.insert(recorded->flags.shapes.begin(), recorded->flags.shapes.end());
    options_.blockers = recorded->blockers;
  }
  flags_ = std::move(flags);
  options_.accept_changes = flags_.accept_changes;
  options_.scope.fresh = flags_.fresh && options_.scope.kind == ontology::Scope::Kind::kBuild;
  options_.undeclared = flags_.undeclared;
  options_.default_host = flags_.default_host;
  if (!flags_.shapes.empty()) {
    std::vector<ontology::Document> files;
    files.reserve(flags_.shapes.size());
    for (const auto& [name, bytes] : flags_.shapes) files.push_back({name, bytes});
    const auto shapes = ontology::ReadShapeFiles(files);
    if (!shapes.ok()) options_.rejected.push_back(Problem::From(shapes.status(), files.front().name));
    options_.shapes = shapes.value_or(nullptr);
  }

  // What was stored before builds had history keeps its verdict, until it is gated again.
  const ontology::Build* judged = options_.scope.build.empty() ? state_->index.NewestBuild() : own;
  keeps_verdict_ = !anew && judged != nullptr && judged->is_of_format_3;
  options_.orphans_block = !keeps_verdict_;
  options_.scope.knows_sources =
      keeps_verdict_ || origin_.origin >= ontology::DeclarationOrigin::kPartialUpload;

  KG_ASSIGN_OR_RETURN(options_.scope.lineage, LineageOf(own, *declarations_));
  if (flags_.baseline == kNoBaseline) return absl::OkStatus();
  if (!flags_.baseline.empty()) return NameBaseline(flags_.baseline);
  if (options_.scope.lineage == nullptr) return absl::OkStatus();
  return UseFoundBaseline(has_recorded_baseline ? state_->index.BuildCalled(recorded->found_baseline)
                                                : FindBaseline(state_->index, *own));
}

absl::StatusOr<ontology::Report> QueryContext::Judge(const ontology::GateOptions& options) const {
  return ontology::Judge(*declarations_, *evidence_, options);
}

absl::Status QueryContext::UseSet(const std::string& digest) {
  origin_.set = digest;
  KG_ASSIGN_OR_RETURN(declarations_, catalog_->sets().Get(digest));
  if (declarations_->contracts.empty()) return absl::OkStatus();
  KG_ASSIGN_OR_RETURN(options_.contract_versions, catalog_->ContractVersionsOf(*project_, *state_));
  return absl::OkStatus();
}

absl::Status QueryContext::CheckOwnSources() const {
  const std::string& build = options_.scope.build;
  const auto has_revision = [](const ontology::Kernel& kernel) { return !kernel.revision.empty(); };
  using enum ontology::DeclarationOrigin;
  const bool lacks_revisions =
      origin_.origin == kLatestUpload &&
      (std::ranges::any_of(declarations_->kernels, has_revision) || !declarations_->contracts.empty());
  // Without its checkout a commit has no history, and would escape all that main holds it to.
  const bool lacks_history = origin_.origin < kCheckout && state_->index.totals().has_main &&
                             !keeps_verdict_ && (ontology::IsScratch(build) || ontology::IsFullSha(build));
  if (build.empty() || !(lacks_revisions || lacks_history)) return absl::OkStatus();
  return InvalidArgument(
      "the sources of build {} were never sent; name its checkout, as in `kernelgraph gate .`",
      ontology::Abbreviated(build));
}

std::vector<Problem> QueryContext::RejectedFiles() const {
  std::vector<Problem> rejected = declarations_->rejected;
  rejected.insert(rejected.end(), options_.rejected.begin(), options_.rejected.end());
  for (const ontology::FileEntry* file : OpenRejections(state_->index, options_.scope.build))
    rejected.push_back({file->id, {}, fmt::format("was refused earlier ({})", file->rejection()->reason)});
  return rejected;
}

absl::Status CheckLists(const google::protobuf::Message& request) {
  using google::protobuf::FieldDescriptor;
  constexpr int kMaxItems = 10'000;
  const google::protobuf::Descriptor& type = *request.GetDescriptor();
  for (int index = 0; index < type.field_count(); ++index) {
    const FieldDescriptor* field = type.field(index);
    const bool is_filter = field->is_repeated() && (field->type() == FieldDescriptor::TYPE_STRING ||
                                                    field->type() == FieldDescriptor::TYPE_ENUM);
    if (is_filter && request.GetReflection()->FieldSize(request, field) > kMaxItems)
      return InvalidArgument("`{}` has more than {}", field->name(), Counted(kMaxItems, "item"));
  }
  return absl::OkStatus();
}

}  // namespace kernelgraph::server

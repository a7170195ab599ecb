// How a question gets its build's history and baseline.
#include <algorithm>

#include "base/strings.h"
#include "ontology/evidence/build_name.h"
#include "server/projects/folds.h"
#include "server/queries/query_context.h"

namespace kernelgraph::server {

absl::StatusOr<std::shared_ptr<const ontology::Lineage>> QueryContext::LineageOf(
    const ontology::Build* build, const ontology::Declarations& declarations) const {
  if (build == nullptr || build->commit == nullptr) return std::shared_ptr<const ontology::Lineage>();
  return Folds{*project_, *state_, catalog_->sets()}.LineageOf(*build, declarations);
}

absl::Status QueryContext::NameBaseline(const std::string& wanted) {
  const bool has_probes = std::ranges::any_of(
      declarations_->kernels, [](const ontology::Kernel& kernel) { return kernel.probe != nullptr; });
  const absl::StatusOr<std::string> resolved = ResolveBuildOrBranch(state_->index, wanted);
  if (has_probes || Trim(wanted).empty()) KG_RETURN_IF_ERROR(resolved.status());
  // One that is not known has no results, which leaves the gate unproven.
  const std::string build = resolved.value_or(ontology::NormalBuild(wanted));
  if (build == options_.scope.build) return InvalidArgument("a build cannot be its own baseline");
  const ontology::BuildDeclarations own = state_->index.DeclarationsOf(build);
  KG_RETURN_IF_ERROR(status());
  // Every probe that the baseline does not show counts as new and passes, so it has to show them all.
  if (has_probes && own.origin != ontology::DeclarationOrigin::kCheckout) {
    if (catalog_->is_on_files())
      return InvalidArgument(
          "probes need the sources of the baseline; give its checkout with --baseline-files");
    return InvalidArgument(
        "the server does not have the sources of the baseline {0}; in a checkout of it, run `kernelgraph "
        "gate . --build {0}`",
        build);
  }
  options_.baseline = {build};
  flags_.baseline = build;
  // Otherwise it would be judged by whichever set was bound last, which may be this build's own.
  if (!own.are_its_own() && own.origin != ontology::DeclarationOrigin::kProjectDefault)
    return absl::OkStatus();
  KG_ASSIGN_OR_RETURN(auto declarations, catalog_->sets().Get(own.set));
  if (!declarations->rejected.empty())
    return InvalidArgument("the baseline has a broken declaration: {}",
                           declarations->rejected.front().ToString());
  KG_ASSIGN_OR_RETURN(options_.baseline->lineage, LineageOf(state_->index.BuildCalled(build), *declarations));
  options_.baseline->declarations = std::move(declarations);
  return CompleteBaseline();
}

absl::Status QueryContext::UseFoundBaseline(const ontology::Build* found) {
  const ontology::Build& own = *build();
  options_.is_merged = own.IsMain() || std::ranges::count(own.branches, ontology::Branch::Kind::kMergeQueue,
                                                          &ontology::Branch::kind) > 0;
  auto line = std::make_shared<const ontology::MainLine>();
  if (found != nullptr) {
    KG_ASSIGN_OR_RETURN(line, (Folds{*project_, *state_, catalog_->sets()}.MainLineAt(*found)));
  }
  // A folder whose cache was lost looks just like a new project's.
  const bool is_durable = catalog_->pool() != nullptr;
  const bool takes_first_times =
      options_.accept_changes || (line->has_results ? options_.is_merged : own.IsMain() && is_durable);
  if (found == nullptr && !takes_first_times) return absl::OkStatus();

  ontology::Baseline& baseline = options_.baseline.emplace();
  baseline.takes_first_times = takes_first_times;
  if (found != nullptr) {
    baseline.build = found->name;
    KG_ASSIGN_OR_RETURN(baseline.declarations, catalog_->sets().Get(found->declarations.set));
    // A commit that broke the settings must not keep the one that mends them from passing.
    if (!baseline.declarations->rejected.empty()) baseline.declarations = line->declarations;
  }
  KG_RETURN_IF_ERROR(CompleteBaseline());
  baseline.main_line = baseline.renamed.empty()
                           ? line
                           : std::make_shared<ontology::MainLine>(line->WithRenames(baseline.renamed));
  return absl::OkStatus();
}

absl::Status QueryContext::CompleteBaseline() {
  ontology::Baseline& baseline = *options_.baseline;
  baseline.renamed = declarations_->RenamedSince(baseline.declarations.get());
  baseline.diff = catalog_->sets().Diff();
  const ontology::Build* before = state_->index.BuildCalled(baseline.build);
  if (options_.scope.lineage == nullptr || before == nullptr || before->commit == nullptr)
    return absl::OkStatus();
  // It is asked only when a kernel claims a file anew, and a doubt counts against the claim.
  baseline.had_file = [&sets = catalog_->sets(), set = before->declarations.set](const std::string& path) {
    const auto paths = sets.ChangedFiles("", set);
    return !paths.ok() || std::ranges::binary_search(**paths, path);
  };
  return absl::OkStatus();
}

}  // namespace kernelgraph::server

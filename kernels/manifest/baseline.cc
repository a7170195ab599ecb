#include "kernels/manifest/baseline.h"

#include <algorithm>

#include "base/status.h"
#include "base/strings.h"
#include "kernels/manifest/layout.h"

namespace kernelgraph::kernels {
namespace {

absl::Status Incomparable(const Manifest& current, std::string_view reason) {
  return FailedPrecondition("`{}` cannot be timed against its older version: {}", current.kernel, reason);
}

// For each size of `older`, its index in `current`, which has the same names in any order.
std::vector<size_t> SizeIndices(const Manifest& current, const Manifest& older) {
  std::vector<size_t> indices;
  indices.reserve(older.size_names.size());
  for (const std::string& name : older.size_names)
    indices.push_back(std::ranges::find(current.size_names, name) - current.size_names.begin());
  return indices;
}

// The older kernel runs on the buffers of the current one, and must not overrun them.
absl::Status CheckBuffersSuffice(const Manifest& current, const Manifest& older,
                                 std::span<const size_t> indices) {
  for (const Sizes& sizes : current.timing->sizes) {
    for (size_t i = 0; i < current.parameters.size(); ++i) {
      if (current.parameters[i].role == Role::kReferenceOnly) continue;
      const Parameter& before = older.parameters[older.IndexOf(current.parameters[i].name)];
      if (!Layout::Of(current.parameters[i], sizes).value_or(Layout()).is_dense() &&
          before.storage.strides.empty())
        return Incomparable(current, fmt::format("`{}` had no `strides`", before.entry));
      KG_ASSIGN_OR_RETURN(const int64_t length, current.parameters[i].length.Evaluate(sizes));
      const absl::StatusOr<int64_t> needed = before.length.Renumbered(indices).Evaluate(sizes);
      if (!needed.ok()) return Incomparable(current, MessageOf(needed.status()));
      if (*needed <= length) continue;
      return Incomparable(current,
                          fmt::format("at {}, `{}` has {} but had {}", current.Describe(sizes),
                                      current.parameters[i].name, Counted(length, "element"), *needed));
    }
  }
  return absl::OkStatus();
}

LaunchRule RenumberedLaunch(LaunchRule launch, std::span<const size_t> indices) {
  for (Expression& axis : launch.items) axis = axis.Renumbered(indices);
  for (Expression& axis : launch.group) axis = axis.Renumbered(indices);
  for (Expression& axis : launch.cluster) axis = axis.Renumbered(indices);
  launch.shared_bytes = launch.shared_bytes.Renumbered(indices);
  return launch;
}

absl::Status SetBaselineOfVariant(Manifest& current, const Manifest& all_older) {
  size_t match = 0;
  while (!std::ranges::is_permutation(all_older.VariantAt(match).bindings, current.bindings)) {
    if (++match < all_older.variant_count()) continue;
    return Incomparable(current, current.bindings.empty() ? "it had `variants`"
                                                          : "it had no variant " + current.variant_name());
  }
  const Manifest& older = all_older.VariantAt(match);
  if (FirstDifference(current.signature(), older.signature()) ||
      FirstDifference(older.signature(), current.signature())) {
    return Incomparable(current, fmt::format("it takes ({}) but took ({})", ToString(current.signature()),
                                             ToString(older.signature())));
  }
  for (const Parameter& parameter : current.parameters) {
    const size_t index = older.IndexOf(parameter.name);
    if (parameter.role != Role::kReferenceOnly &&
        (index == older.parameters.size() || !HoldAlike(parameter, older.parameters[index])))
      return Incomparable(current, fmt::format("`{}` held something else", parameter.entry));
  }
  // One process runs both.
  if (current.environment != older.environment) return Incomparable(current, "it had another `env`");
  if (!std::ranges::is_permutation(current.size_names, older.size_names)) {
    return Incomparable(current, fmt::format("its sizes are ({}) but were ({})",
                                             Join(current.size_names, ", "), Join(older.size_names, ", ")));
  }
  const std::vector<size_t> indices = SizeIndices(current, older);
  KG_RETURN_IF_ERROR(CheckBuffersSuffice(current, older, indices));

  Implementations baseline = older.implementations;
  std::erase_if(baseline, [&](const auto& entry) { return !current.implementations.contains(entry.first); });
  if (baseline.empty()) return Incomparable(current, "they have no back end in common");
  for (auto& [backend, implementation] : baseline) {
    if (implementation.python.has_value() != current.is_python())
      return Incomparable(current, "only one of them is in Python");
    if (implementation.calls.result != current.implementations.at(backend).calls.result)
      return Incomparable(current, "it returned something else");
    implementation.launch = RenumberedLaunch(implementation.launch, indices);
  }

  current.timing->baseline = std::move(baseline);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Manifest> WithBaselineFrom(Manifest current, const Manifest& older) {
  if (!current.timing) return Incomparable(current, "its manifest has no `timing`");
  KG_RETURN_IF_ERROR(SetBaselineOfVariant(current, older));
  for (Manifest& variant : current.other_variants) KG_RETURN_IF_ERROR(SetBaselineOfVariant(variant, older));
  current.timing->baseline_files = older.files;
  current.baseline_revision = older.revision;
  return current;
}

}  // namespace kernelgraph::kernels

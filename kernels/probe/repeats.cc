#include "kernels/probe/repeats.h"

#include <algorithm>
#include <set>

#include "base/status.h"

namespace kernelgraph::kernels {
namespace {

// However many arrangements there are, each is tried in at least one of this many cases.
constexpr size_t kMostStride = 4;
// Of fewer cases, all are repeated in place.
constexpr size_t kFewCases = 64;

// A single row or element lies alike in any two buffers, and proves nothing of them as one.
absl::Status CheckTriedInPlace(const Parameter& output, std::span<const std::pair<uint64_t, Case>> fitting,
                               const CasesByCost& all) {
  const auto is_tried = [&](const Expression& axis) {
    const auto extent = [&](const auto& planned) { return axis.Evaluate(planned.second.sizes).value_or(0); };
    const auto [least, most] = std::ranges::minmax_element(all, {}, extent);
    const int64_t needed = std::min(std::max<int64_t>(extent(*least), 1) + 1, extent(*most));
    return std::ranges::any_of(fitting, [&](const auto& planned) { return extent(planned) >= needed; });
  };
  if (std::ranges::all_of(output.storage.axes, is_tried)) return absl::OkStatus();
  return output.length.ErrorHere(fmt::format("lays `{}` out as `{}` is {}, so the two cannot be one buffer",
                                             output.entry, output.may_alias,
                                             fitting.empty() ? "at no sizes" : "only at the lowest sizes"));
}

template <typename Choices, typename Arrangement>
void RepeatShares(const Choices& choices, Arrangement Case::*field, size_t stride, uint64_t most_cost,
                  Random& random, CasesByCost& cases) {
  const std::vector<std::pair<uint64_t, Case>> cheap(cases.begin(), cases.upper_bound(most_cost));
  for (const Arrangement& choice : choices) {
    for (size_t i = random.UpTo(stride - 1); i < cheap.size(); i += stride)
      cases.insert(cheap[i])->second.*field = choice;
  }
}

// Each by itself, and all at once.
void AddNullPointers(const Manifest& manifest, uint64_t most_cost, Random& random, CasesByCost& cases) {
  std::vector<size_t> nullable;
  std::set<std::vector<size_t>> choices;
  for (size_t i = 0; i < manifest.parameters.size(); ++i) {
    if (manifest.parameters[i].is_nullable) choices.insert({nullable.emplace_back(i)});
  }
  if (nullable.empty()) return;
  choices.insert(nullable);
  RepeatShares(choices, &Case::nulls, std::min(choices.size(), kMostStride), most_cost, random, cases);
}

// Likewise. A layout matters at any values, so a smaller share will do.
void AddViews(const Manifest& manifest, uint64_t most_cost, Random& random, CasesByCost& cases) {
  std::map<View, std::map<size_t, View>> together;
  std::set<std::map<size_t, View>> choices;
  for (size_t i = 0; i < manifest.parameters.size(); ++i) {
    const std::vector<View>& views = manifest.parameters[i].views;
    for (size_t later = 1; later < views.size(); ++later) {
      choices.insert({{i, views[later]}});
      together[views[later]][i] = views[later];
    }
  }
  if (choices.empty()) return;
  for (const auto& [view, all] : together) choices.insert(all);
  RepeatShares(choices, &Case::views, std::max(choices.size(), kMostStride), most_cost, random, cases);
}

// Only sizes at which two buffers lie alike can have them as one.
absl::Status AddAliases(const Manifest& manifest, uint64_t most_cost, CasesByCost& cases) {
  std::vector<size_t> all;
  std::vector<std::vector<size_t>> choices;
  for (size_t i = 0; i < manifest.parameters.size(); ++i) {
    if (!manifest.parameters[i].may_alias.empty()) choices.push_back({all.emplace_back(i)});
  }
  if (all.size() > 1) choices.push_back(all);
  const CasesByCost apart = all.empty() ? CasesByCost() : cases;
  for (const std::vector<size_t>& aliases : choices) {
    std::vector<std::pair<uint64_t, Case>> fitting(apart.begin(), apart.end());
    for (auto& [cost, planned] : fitting) planned.aliases = aliases;
    std::erase_if(fitting, [&](const auto& each) { return !CheckAllowed(manifest, each.second).ok(); });
    if (aliases.size() == 1)
      KG_RETURN_IF_ERROR(CheckTriedInPlace(manifest.parameters[aliases[0]], fitting, apart));
    // The largest too, in which groups run at the same time.
    for (size_t i = 0; i < fitting.size(); ++i) {
      const bool is_its_turn = fitting.size() < kFewCases || i % std::min(choices.size(), kMostStride) == 0;
      if (i + 1 == fitting.size() || (fitting[i].first <= most_cost && is_its_turn)) cases.insert(fitting[i]);
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status AddRepeats(const Manifest& manifest, uint64_t most_cost, Random& random, CasesByCost& cases) {
  AddNullPointers(manifest, most_cost, random, cases);
  AddViews(manifest, most_cost, random, cases);
  return AddAliases(manifest, most_cost, cases);
}

}  // namespace kernelgraph::kernels

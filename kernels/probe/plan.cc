#include "kernels/probe/plan.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "base/status.h"
#include "kernels/manifest/shape.h"
#include "kernels/manifest/where.h"
#include "kernels/probe/patterns.h"
#include "kernels/probe/repeats.h"
#include "kernels/values/random.h"

namespace kernelgraph::kernels {
namespace {

// A case's cost is its elements and work items. Most faults show at a border, and not in the bulk,
// so nearly all cases stay below the first cost. The second is for all the dear ones that are optional.
constexpr uint64_t kCheapCost = 1 << 15;
constexpr uint64_t kSpareCost = 1 << 21;
constexpr size_t kLeastDrawnCases = 32;
constexpr int kRandomValuesOfASize = 6;
// Where cases are cheap, each slice of a range gets one more, so no wide band of sizes goes untried.
constexpr int kSlices = 16;
constexpr int64_t kSlicedValues = 8192;
constexpr int64_t kMaxExhaustedRange = 40;

// Enough elements to tell a share of them from chance.
constexpr uint64_t kMediumCost = 1 << 13;
// A plain float sum of more rising values than this loses them.
constexpr int64_t kMostRisingValues = 1 << 18;

// Where kernels change their path: around the ends, the multiples of a warp and the group, and
// powers of two; and primes, which no tile divides.
std::set<int64_t> BorderValues(const SizeRange& range, const Geometry& geometry) {
  std::set<int64_t> indices = {0, 1, 2, 3, range.last_index() - 1, range.last_index()};
  if (range.last_index() < kMaxExhaustedRange) {
    for (int64_t index = 0; index < range.last_index(); ++index) indices.insert(index);
  }
  std::set<int64_t> units = {32, 64, static_cast<int64_t>(geometry.ItemsInGroup())};
  units.insert(geometry.group_size.begin(), geometry.group_size.end());
  std::vector<int64_t> borders;
  for (const int64_t unit : units) {
    const int64_t first = (range.lowest() + unit - 1) / unit * unit;
    borders.insert(borders.end(), {first, first + unit, first + 3 * unit, 3 * unit});
  }
  for (int64_t power = 8; power <= range.highest() / 2; power *= 2)
    borders.insert(borders.end(), {power, 2 * power});
  for (const int64_t border : borders) {
    const int64_t index = range.IndexNear(border);
    indices.insert({index - 1, index, index + 1});
  }
  for (const int64_t prime : {5, 13, 47, 101, 389, 1543, 6151, 24593}) indices.insert(range.IndexNear(prime));
  std::set<int64_t> values;
  for (const int64_t index : indices)
    values.insert(range.At(std::clamp<int64_t>(index, 0, range.last_index())));
  return values;
}

class Planner {
 public:
  Planner(const Manifest& manifest, const LaunchRule& launch, uint64_t seed, bool keeps_subnormals)
      : manifest_(manifest),
        launch_(launch),
        keeps_subnormals_(keeps_subnormals),
        random_(seed),
        lowest_(LowestSizes(manifest)) {}

  absl::StatusOr<std::vector<Case>> Plan() {
    std::vector<Case> cases;
    cases.reserve(manifest_.cases.size());
    for (size_t i = 0; i < manifest_.cases.size(); ++i) {
      cases.push_back({.sizes = manifest_.cases[i].sizes, .draw = NextDraw(), .fixed = i});
    }
    if (!manifest_.reference) return cases;
    KG_ASSIGN_OR_RETURN(const Geometry geometry, GeometryAt(manifest_, launch_, HighestSizes(manifest_)));
    for (const SizeRange& range : manifest_.size_ranges) {
      std::set<int64_t> values = BorderValues(range, geometry);
      for (int i = 0; i < kRandomValuesOfASize; ++i) values.insert(AnyValue(range, i % 2 == 0));
      const int64_t slice = std::min(range.last_index(), kSlicedValues) / kSlices;
      for (int i = 0; i < kSlices; ++i)
        values.insert(range.At(i * slice + static_cast<int64_t>(random_.UpTo(slice))));
      values_.emplace_back(values.begin(), values.end());
    }
    cheap_cost_ = std::max(kCheapCost, 2 * CostOf(lowest_));
    for (int64_t size = 1; size <= kBulk; ++size) {
      if (size == 1 || CostOf(AllNear(size)) <= cheap_cost_) bulk_ = AllNear(size);
    }
    AddExtremes();
    AddEdges();
    AddSweeps();
    AddAwkwardValues();
    AddDelicateValues();
    AddPatternsAtHighestSizes();
    AddHotElements(geometry.ItemsInGroup());
    AddHotTails();
    AddNonfiniteValues();
    first_error_.Update(AddRepeats(manifest_, 4 * cheap_cost_, random_, by_cost_));
    AddSequences();
    KG_RETURN_IF_ERROR(first_error_);
    for (auto& [cost, planned] : by_cost_) cases.push_back(std::move(planned));
    return cases;
  }

 private:
  uint32_t NextDraw() { return static_cast<uint32_t>(random_.UpTo(999'999)); }

  // Evenly over the range, or else over its orders of magnitude.
  int64_t AnyValue(const SizeRange& range, bool evenly) {
    const double reach = std::pow(static_cast<double>(range.last_index()), random_.Fraction());
    const int64_t last =
        evenly ? range.last_index() : std::min(range.last_index(), static_cast<int64_t>(2 * reach));
    return range.At(static_cast<int64_t>(random_.UpTo(last)));
  }

  // Any sizes may be asked for, and stand for the nearest that `where` allows.
  Sizes Allowed(const Sizes& sizes, std::optional<size_t> held = {}) {
    if (manifest_.where.empty()) return sizes;
    const auto [known, is_new] = allowed_.try_emplace({sizes, held});
    if (is_new) known->second = AllowedNear(manifest_, sizes, held);
    return known->second;
  }

  // Sizes at which the manifest's arithmetic fails end the plan, since the manifest promised them.
  uint64_t CostOf(const Sizes& wanted) {
    const Sizes sizes = Allowed(wanted);
    const absl::StatusOr<std::vector<size_t>> lengths = LengthsWithGapsAt(manifest_, sizes);
    const absl::StatusOr<Geometry> geometry = GeometryAt(manifest_, launch_, sizes);
    first_error_.Update(lengths.status());
    first_error_.Update(geometry.status());
    return first_error_.ok() ? std::reduce(lengths->begin(), lengths->end(), geometry->Items()) : 0;
  }

  // Border values for all sizes but `held`, lowered at random until the case is cheap.
  Sizes CheapSizes(std::optional<size_t> held = {}, int64_t held_value = 0) {
    Sizes sizes = lowest_;
    if (held) sizes[*held] = held_value;
    const uint64_t allowed = std::max(cheap_cost_, 2 * CostOf(Allowed(sizes, held)));
    std::vector<size_t> picks(sizes.size());
    std::vector<size_t> lowerable;
    for (size_t i = 0; i < sizes.size(); ++i) {
      if (i == held) continue;
      picks[i] = random_.UpTo(values_[i].size() - 1);
      sizes[i] = values_[i][picks[i]];
      if (picks[i] > 0) lowerable.push_back(i);
    }
    while (!lowerable.empty() && CostOf(Allowed(sizes, held)) > allowed) {
      const size_t i = random_.OneOf(lowerable);
      picks[i] = picks[i] * 2 / 3;
      sizes[i] = values_[i][picks[i]];
      if (picks[i] == 0) std::erase(lowerable, i);
    }
    return Allowed(sizes, held);
  }

  // Low sizes, but for one that is as high as a cheap case allows.
  Sizes LongIn(size_t index) {
    Sizes sizes = bulk_;
    for (auto value = values_[index].rbegin(); value != values_[index].rend(); ++value) {
      sizes[index] = *value;
      if (CostOf(Allowed(sizes, index)) <= cheap_cost_) break;
    }
    return Allowed(sizes, index);
  }

  // Each size as near to `value` as its range allows.
  Sizes AllNear(int64_t value) const {
    Sizes sizes;
    for (const SizeRange& range : manifest_.size_ranges) sizes.push_back(range.Near(value));
    return sizes;
  }

  Case& Add(const Sizes& sizes, Pattern pattern = Pattern::kDrawn, std::optional<size_t> only = {}) {
    return by_cost_.emplace(CostOf(sizes), Case{Allowed(sizes), pattern, only, 0, NextDraw()})->second;
  }

  // A dear case is dropped once the spare cost is spent.
  void AddIfAffordable(const Sizes& sizes) {
    const uint64_t cost = CostOf(sizes);
    if (cost > 4 * cheap_cost_) {
      if (cost > spare_cost_) return;
      spare_cost_ -= cost;
    }
    Add(sizes);
  }

  void AddExtremes() {
    std::set<Sizes> extremes = {lowest_, HighestSizes(manifest_)};
    for (size_t i = 0; i < lowest_.size(); ++i) {
      // With the others at their lowest there may be nothing to compute.
      Sizes sizes = AllNear(1);
      sizes[i] = manifest_.size_ranges[i].highest();
      sizes = Allowed(sizes, i);
      extremes.insert(sizes);
      // Sums overflow only if they are long and all their terms are high.
      if (IsAnyAffected(Pattern::kHighest)) Add(sizes, Pattern::kHighest);
      // Where a high size has a tail.
      const SizeRange& range = manifest_.size_ranges[i];
      sizes[i] = range.At(std::max<int64_t>(range.IndexNear(sizes[i]) - 1, 0));
      extremes.insert(Allowed(sizes, i));
    }
    // A kernel that is fast at the sizes at which it is timed has to be right there too.
    if (manifest_.timing) extremes.insert(manifest_.timing->sizes.begin(), manifest_.timing->sizes.end());
    for (const Sizes& sizes : extremes) Add(sizes);
  }

  // From sizes of each kind, one goes up or down until a condition stops it.
  void AddEdges() {
    if (manifest_.where.empty()) return;
    std::set<Sizes> seen;
    for (size_t i = 0; i < lowest_.size(); ++i) {
      const SizeRange& range = manifest_.size_ranges[i];
      Sizes highest;
      for (const SizeRange& each : manifest_.size_ranges) highest.push_back(each.highest());
      // With this one as high as it can be, and the others as high as they then can.
      if (const Sizes corner = Allowed(highest, i); seen.insert(corner).second) Add(corner);
      for (const Sizes& from : {lowest_, Allowed(bulk_), CheapSizes(), CheapSizes(), Allowed(AnySizes())}) {
        for (const int64_t end : {range.lowest(), range.highest()}) {
          const Sizes edge = MovedTowards(manifest_, from, i, end);
          if (edge[i] != end && seen.insert(edge).second) AddIfAffordable(edge);
        }
      }
    }
  }

  Sizes AnySizes() {
    Sizes sizes;
    for (const SizeRange& range : manifest_.size_ranges) sizes.push_back(AnyValue(range, true));
    return sizes;
  }

  void AddSweeps() {
    const size_t before = by_cost_.size();
    std::vector<Sizes> sweep;
    for (size_t i = 0; i < values_.size(); ++i) {
      for (const int64_t value : values_[i]) sweep.push_back(CheapSizes(i, value));
    }
    if (values_.size() > 1) {
      // Equal sizes, whole tiles, and some cases in which every size is large at once.
      for (const int64_t value : {2, 3, 32, 33, 64, 129}) AddIfAffordable(AllNear(value));
      for (int i = 0; i < 3; ++i) sweep.push_back(AnySizes());
    }
    for (size_t left = sweep.size(); left > 0; --left) {
      std::swap(sweep[random_.UpTo(left - 1)], sweep[left - 1]);
      AddIfAffordable(sweep[left - 1]);
    }
    while (by_cost_.size() < before + kLeastDrawnCases) Add(CheapSizes());
  }

  std::vector<size_t> AffectedBy(Pattern pattern) const {
    std::vector<size_t> affected;
    for (size_t i = 0; i < manifest_.parameters.size(); ++i) {
      const Parameter& parameter = manifest_.parameters[i];
      // No device flushes the subnormals of a half.
      const bool is_flushed =
          pattern == Pattern::kSubnormal && !keeps_subnormals_ && !HasNarrowRange(parameter.element);
      if (Affects(pattern, parameter) && !is_flushed) affected.push_back(i);
    }
    return affected;
  }

  bool IsAnyAffected(Pattern pattern) const { return !AffectedBy(pattern).empty(); }

  void AddInSeveralShapes(Pattern pattern, std::optional<size_t> only) {
    Add(bulk_, pattern, only);
    Add(CheapWithBulk(), pattern, only);
    for (size_t i = 0; i < lowest_.size(); ++i) Add(LongIn(i), pattern, only);
  }

  void AddAwkwardValues() {
    using enum Pattern;
    for (const Pattern pattern : {kZero, kLowest, kHighest, kTiny, kNegative, kLarge, kLargePositive,
                                  kLargeNegative, kModerate, kCodes}) {
      const std::vector<size_t> affected = AffectedBy(pattern);
      if (!affected.empty()) AddInSeveralShapes(pattern, std::nullopt);
      if (affected.size() < 2) continue;
      for (const size_t parameter : affected) Add(CheapWithBulk(), pattern, parameter);
    }
    // One at a time: the product of two offsets leaves a float no digits, however sound the kernel.
    for (const size_t parameter : AffectedBy(kOffset)) AddInSeveralShapes(kOffset, parameter);
  }

  // The sizes grow in turn from the last, in which rows usually run.
  Sizes Medium() {
    // Small results are judged only where no size is so low that they might cancel by construction.
    Sizes sizes = AllNear(kBulk);
    if (CostOf(sizes) > std::max(kSpareCost / 2, 4 * cheap_cost_)) sizes = bulk_;
    for (bool has_grown = true; std::exchange(has_grown, false);) {
      for (size_t i = sizes.size(); i-- > 0;) {
        Sizes larger = sizes;
        const SizeRange& range = manifest_.size_ranges[i];
        larger[i] = range.Near(std::min(sizes[i], INT64_MAX / 4) * 2 + 1);
        if (larger == sizes || ElementsAt(larger) > std::max(2 * kMediumCost, 2 * ElementsAt(bulk_)))
          continue;
        sizes = std::move(larger);
        has_grown = true;
      }
    }
    return sizes;
  }

  uint64_t ElementsAt(const Sizes& sizes) {
    const absl::StatusOr<std::vector<size_t>> lengths = LengthsAt(manifest_, Allowed(sizes));
    return lengths.ok() ? std::reduce(lengths->begin(), lengths->end()) : UINT64_MAX / 4;
  }

  // What is wrong at these shows in a share of the elements, which has to be seen twice (see statistics.h).
  void AddDelicateValues() {
    using enum Pattern;
    const Sizes medium = Medium();
    for (const Pattern pattern :
         {kEighths, kNegativeZero, kMinute, kSmallest, kSubnormal, kNearHalfMax, kCancelling, kRising}) {
      const std::vector<size_t> affected = AffectedBy(pattern);
      if (affected.empty()) continue;
      if (pattern != kSubnormal || keeps_subnormals_) {
        for (const Sizes& sizes : {medium, medium, CheapWithBulk()}) Add(sizes, pattern);
        if (affected.size() == 1) continue;
      }
      for (const size_t parameter : affected) {
        Add(medium, pattern, parameter);
        if (affected.size() == 1) Add(medium, pattern, parameter);
      }
    }
  }

  void AddPatternsAtHighestSizes() {
    for (size_t i = 0; i < lowest_.size(); ++i) {
      const SizeRange& range = manifest_.size_ranges[i];
      // The others are low, but not so low that an output cancels by construction.
      Sizes sizes = bulk_;
      sizes[i] = range.highest();
      sizes = Allowed(sizes, i);
      if (CostOf(sizes) <= cheap_cost_) continue;
      if (i + 1 == sizes.size() && CostOf(sizes) > 4 * cheap_cost_) {
        sizes = AllNear(1);
        sizes[i] = range.highest();
        sizes = Allowed(sizes, i);
      }
      for (const size_t parameter : AffectedBy(Pattern::kOffset)) Add(sizes, Pattern::kOffset, parameter);
      if (IsAnyAffected(Pattern::kSpike)) Add(sizes, Pattern::kSpike).hot_index = INT64_MAX;
      sizes[i] = range.Near(kMostRisingValues);
      if (IsAnyAffected(Pattern::kRising) && sizes[i] <= 2 * kMostRisingValues) Add(sizes, Pattern::kRising);
    }
  }

  // It comes after the cases of either size, so a fault that needs no earlier call is told without one.
  void AddAfter(const Sizes& earlier, const Sizes& sizes) {
    by_cost_.emplace(CostOf(earlier) + CostOf(sizes), Case{.sizes = Allowed(sizes), .draw = NextDraw()})
        ->second.after = Allowed(earlier);
  }

  // What a large call leaves behind may mislead a small one, and the other way round.
  void AddSequences() {
    AddAfter(bulk_, bulk_);
    for (size_t i = 0; i < lowest_.size(); ++i) {
      const Sizes large = LongIn(i);
      for (const Sizes& small : {bulk_, CheapSizes()}) {
        if (small == large) continue;
        AddAfter(large, small);
        if (small == bulk_) AddAfter(small, large);
      }
    }
  }

  Sizes CheapWithBulk() {
    Sizes sizes = CheapSizes();
    std::ranges::transform(sizes, bulk_, sizes.begin(), std::ranges::max);
    return CostOf(sizes) <= 2 * cheap_cost_ ? sizes : bulk_;
  }

  void AddHotElements(uint64_t group) {
    const std::set<uint64_t> indices = {0, 31, 32, 63, 64, group - 1, group, INT64_MAX};
    for (const Pattern pattern : {Pattern::kHot, Pattern::kSpike}) {
      if (!IsAnyAffected(pattern)) continue;
      for (const uint64_t index : indices) {
        // Rows usually run along the last size.
        Add(lowest_.empty() ? lowest_ : LongIn(lowest_.size() - 1), pattern).hot_index = index;
        Add(CheapWithBulk(), pattern).hot_index = index;
      }
    }
  }

  // A long sum that drops a short tail is hardly off, unless the tail is all that there is to add.
  void AddHotTails() {
    if (!IsAnyAffected(Pattern::kHot)) return;
    for (size_t i = 0; i < values_.size(); ++i) {
      for (const int64_t value : values_[i]) {
        if (value % 32 != 1 && value % 32 != 31) continue;
        Sizes sizes = AllNear(1);
        sizes[i] = value;
        sizes = Allowed(sizes, i);
        if (CostOf(sizes) <= 4 * cheap_cost_) Add(sizes, Pattern::kHot).hot_index = INT64_MAX;
      }
    }
  }

  // Once for each of the parameter's non-finite values, and once for their mixture.
  void AddEachNonfinite(const Sizes& sizes, Pattern pattern, size_t parameter, bool is_alone = true,
                        uint64_t hot_index = 0) {
    const auto choices = static_cast<uint32_t>(manifest_.parameters[parameter].nonfinite.size() + 1);
    for (uint32_t choice = 0; choice < choices; ++choice) {
      Case& added = Add(sizes, pattern, is_alone ? std::optional(parameter) : std::nullopt);
      added.draw = added.draw / choices * choices + choice;
      added.hot_index = hot_index;
    }
  }

  void AddNonfiniteValues() {
    using enum Pattern;
    const std::vector<size_t> affected = AffectedBy(kAllNonfinite);
    if (affected.empty()) return;
    const Sizes long_rows = lowest_.empty() ? lowest_ : LongIn(lowest_.size() - 1);
    // As long as a row can be in a cheap case.
    Sizes one_row = AllNear(1);
    for (size_t i = 0; !one_row.empty() && i < values_.back().size(); ++i) {
      Sizes longer = one_row;
      longer.back() = values_.back()[i];
      if (CostOf(longer) <= cheap_cost_) one_row = std::move(longer);
    }
    for (const Pattern pattern : {kFewNonfinite, kMostNonfinite, kAllNonfinite}) {
      for (const size_t parameter : affected) {
        for (const Sizes& sizes : {CheapWithBulk(), long_rows}) AddEachNonfinite(sizes, pattern, parameter);
      }
      if (affected.size() > 1) AddEachNonfinite(CheapWithBulk(), pattern, affected[0], /*is_alone=*/false);
    }
    const std::vector<size_t> lengths =
        LengthsAt(manifest_, Allowed(one_row)).value_or(std::vector<size_t>());
    for (const size_t parameter : affected) {
      if (lengths.empty()) break;
      for (const uint64_t index : {size_t{0}, lengths[parameter] / 2, lengths[parameter]})
        AddEachNonfinite(one_row, kOneFinite, parameter, /*is_alone=*/true, index);
    }
    for (const size_t parameter : AffectedBy(kUnusedNonfinite)) {
      for (const Sizes& sizes : {bulk_, bulk_, CheapWithBulk()})
        AddEachNonfinite(sizes, kUnusedNonfinite, parameter);
    }
  }

  const Manifest& manifest_;
  const LaunchRule& launch_;
  const bool keeps_subnormals_;
  Random random_;
  Sizes lowest_;
  Sizes bulk_;                                // for awkward values: each as near kBulk as a cheap case allows
  std::vector<std::vector<int64_t>> values_;  // worth trying, by size, ascending
  uint64_t cheap_cost_ = kCheapCost;
  uint64_t spare_cost_ = kSpareCost;
  CasesByCost by_cost_;
  std::map<std::pair<Sizes, std::optional<size_t>>, Sizes> allowed_;
  absl::Status first_error_;
};

}  // namespace

absl::StatusOr<std::vector<Case>> PlanCases(const Manifest& manifest, const LaunchRule& launch, uint64_t seed,
                                            bool keeps_subnormals) {
  return Planner(manifest, launch, seed, keeps_subnormals).Plan();
}

}  // namespace kernelgraph::kernels

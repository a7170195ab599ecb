#include "kernels/probe/sanitizer_plan.h"

#include <re2/re2.h>

#include <algorithm>
#include <set>

#include "base/strings.h"
#include "kernels/manifest/shape.h"
#include "kernels/manifest/where.h"
#include "kernels/values/random.h"

namespace kernelgraph::kernels {
namespace {

// Past a border by this much, a few items of the next round have work and most have none.
constexpr int64_t kTail = 3;
// A larger number in a source is hardly a stride or the length of a local array.
constexpr int64_t kLongestStride = 16384;
// A number up to this may be how many elements an item takes in one round.
constexpr int64_t kMostPerItem = 16;
// A tile up to this may also be the stride of the loop along another size.
constexpr int64_t kLargestSquareTile = 64;
// A size with no more values than this may well choose among paths.
constexpr int64_t kFewValues = 4;

// With the widths of its vectors.
std::set<int64_t> NumbersAmong(std::span<const std::string> words) {
  static const RE2 number(R"((?:u?(?:char|short|int|long)|half|float|double|vload\w*?)?(\d{1,5})[uUlL]*)");
  std::set<int64_t> numbers;
  for (const std::string& word : words) {
    if (int64_t value = 0; RE2::FullMatch(word, number, &value) && value <= kLongestStride)
      numbers.insert(value);
  }
  return numbers;
}

class SanitizerPlanner {
 public:
  SanitizerPlanner(const Manifest& manifest, const LaunchRule& launch, const std::string& words,
                   uint64_t seed)
      : manifest_(manifest), launch_(launch), words_(Words(words)), random_(seed) {}

  absl::StatusOr<std::vector<Case>> Plan() {
    FindTiles();
    FindStrides();
    Sizes ragged = one_tile_;
    for (size_t i = 0; i < ragged.size(); ++i) {
      // Short, and yet beyond the first few items.
      ragged[i] = Near(i, tiles_[i] == 0 ? stride_ / 8 + kTail : one_tile_[i] + tiles_[i] / 2 + 1);
      if (tiles_[i] == 0) one_tile_[i] = ragged[i];
    }
    Add(ragged);
    bool has_whole_tile = false;
    for (size_t i = 0; i < ragged.size(); ++i) {
      const SizeRange& range = manifest_.size_ranges[i];
      if (const std::optional<int64_t> value = LongValue(i)) {
        Add(With(one_tile_, i, *value));
        has_whole_tile |= tiles_[i] == 0;
      }
      if (tiles_[i] != 0 || range.last_index() >= (range.is_list() ? 2 : 1) * kFewValues) continue;
      for (int64_t index = 0; index <= range.last_index(); ++index) Add(With(one_tile_, i, range.At(index)));
    }
    // A kernel may have a path of its own for sizes that its tiles divide.
    if (!has_whole_tile && std::ranges::any_of(tiles_, [](int64_t tile) { return tile > 1; })) Add(one_tile_);
    AddAliases();
    AddNullPointers();
    if (!first_error_.ok()) return first_error_;
    return cases_;
  }

 private:
  static Sizes With(Sizes sizes, size_t index, int64_t value) {
    sizes[index] = value;
    return sizes;
  }

  int64_t Near(size_t index, int64_t value) const { return manifest_.size_ranges[index].Near(value); }

  Geometry GeometryOf(const Sizes& sizes) {
    const absl::StatusOr<Geometry> geometry = GeometryAt(manifest_, launch_, AllowedNear(manifest_, sizes));
    first_error_.Update(geometry.status());
    return geometry.value_or(Geometry{});
  }

  int64_t GroupsAt(const Sizes& sizes) {
    const Geometry geometry = GeometryOf(sizes);
    return static_cast<int64_t>(geometry.Items() / geometry.ItemsInGroup());
  }

  // The least value above that in `from` for which `holds` does, if it does for the highest.
  std::optional<int64_t> Least(const Sizes& from, size_t index,
                               const std::function<bool(const Sizes&)>& holds) {
    const SizeRange& range = manifest_.size_ranges[index];
    int64_t low = range.IndexNear(from[index]);
    int64_t high = range.last_index();
    if (low == high || !holds(With(from, index, range.highest()))) return std::nullopt;
    while (high - low > 1) {
      const int64_t middle = low + (high - low) / 2;
      (holds(With(from, index, range.At(middle))) ? high : low) = middle;
    }
    return range.At(high);
  }

  void FindTiles() {
    Sizes lowest;
    for (size_t i = 0; i < manifest_.size_ranges.size(); ++i) lowest.push_back(Near(i, 1));
    one_tile_ = lowest;
    tiles_.resize(lowest.size());
    for (size_t i = 0; i < lowest.size(); ++i) {
      const auto next_group = [&](const Sizes& from) {
        return Least(from, i, [&](const Sizes& sizes) { return GroupsAt(sizes) > GroupsAt(from); });
      };
      const std::optional<int64_t> second = next_group(lowest);
      if (!second) continue;
      const SizeRange& range = manifest_.size_ranges[i];
      one_tile_[i] = range.At(range.IndexNear(*second) - 1);
      tiles_[i] = std::max<int64_t>(one_tile_[i] / GroupsAt(lowest), 1);
      if (const std::optional<int64_t> third = next_group(With(lowest, i, *second)))
        tiles_[i] = std::min(one_tile_[i], *third - *second);
    }
  }

  void FindStrides() {
    int64_t per_item = 1;
    for (const int64_t number : NumbersAmong(words_)) {
      const bool is_tile = std::ranges::count(tiles_, number) > 0;
      if (!is_tile || number <= kLargestSquareTile) stride_ = number;
      if (!is_tile && number > 2 && number <= kMostPerItem) per_item = number;
    }
    // Three rounds, since a kernel with two buffers writes to the first again only in the third.
    const auto items = static_cast<int64_t>(GeometryOf(HighestSizes(manifest_)).ItemsInGroup());
    elements_ = std::max(2 * per_item * items, stride_);
    const std::vector<size_t> lengths = LengthsOf(one_tile_);
    for (size_t i = 0; i < lengths.size(); ++i) {
      if (manifest_.parameters[i].role == Role::kLocal)
        elements_ = std::max(elements_, static_cast<int64_t>(lengths[i]));
    }
  }

  std::vector<size_t> LengthsOf(const Sizes& sizes) {
    const absl::StatusOr<std::vector<size_t>> lengths = LengthsAt(manifest_, AllowedNear(manifest_, sizes));
    first_error_.Update(lengths.status());
    return lengths.value_or(std::vector<size_t>(manifest_.parameters.size()));
  }

  // Whether some buffer has outgrown one_tile_ so far that each group has several rounds of it.
  bool GivesRounds(const Sizes& sizes, bool is_tiled) {
    const std::vector<size_t> before = LengthsOf(one_tile_);
    const std::vector<size_t> lengths = LengthsOf(sizes);
    for (size_t i = 0; i < lengths.size(); ++i) {
      const int64_t share = static_cast<int64_t>(lengths[i]) / GroupsAt(sizes);
      const int64_t enough = is_tiled ? 2 * static_cast<int64_t>(before[i]) / GroupsAt(one_tile_) : elements_;
      if (lengths[i] > before[i] && share > enough + 1) return true;
    }
    return false;
  }

  // At which the loops along a size have run more than once. Absent if there seems to be none.
  std::optional<int64_t> LongValue(size_t index) {
    const bool is_tiled = tiles_[index] != 0;
    const std::optional<int64_t> with_rounds =
        Least(one_tile_, index, [&](const Sizes& sizes) { return GivesRounds(sizes, is_tiled); });
    if (!is_tiled) return Near(index, std::max(with_rounds.value_or(elements_), stride_) + kTail);
    // The grid stops growing, and then strides.
    if (with_rounds) return with_rounds;
    // Each group may also loop over the whole of it, unless it is a parameter that nothing uses.
    if (stride_ <= tiles_[index] || std::ranges::count(words_, manifest_.size_names[index]) == 1)
      return std::nullopt;
    return Near(index, stride_ + kTail);
  }

  void Add(const Sizes& wanted) {
    const Sizes sizes = AllowedNear(manifest_, wanted);
    if (std::ranges::count(cases_, sizes, &Case::sizes) == 0)
      cases_.push_back({.sizes = sizes, .draw = static_cast<uint32_t>(random_.UpTo(999'999))});
  }

  // An item may read what another has already written in place. Sizes that no launch or buffer depends on,
  // such as paddings, are lowered until the two lie alike.
  void AddAliases() {
    const std::vector<Case> apart = cases_;
    for (size_t output = 0; output < manifest_.parameters.size(); ++output) {
      if (manifest_.parameters[output].may_alias.empty()) continue;
      for (Case joined : apart) {
        joined.aliases = {output};
        for (size_t i = 0; i < joined.sizes.size() && !CheckAllowed(manifest_, joined).ok(); ++i) {
          const Sizes lower = AllowedNear(manifest_, With(joined.sizes, i, Near(i, 0)));
          if (LengthsOf(lower) == LengthsOf(joined.sizes)) joined.sizes = lower;
        }
        if (CheckAllowed(manifest_, joined).ok() && std::ranges::none_of(cases_, [&](const Case& other) {
              return other.sizes == joined.sizes && other.aliases == joined.aliases;
            }))
          cases_.push_back(std::move(joined));
      }
    }
  }

  void AddNullPointers() {
    Case with_nulls = cases_.front();
    for (size_t i = 0; i < manifest_.parameters.size(); ++i) {
      if (manifest_.parameters[i].is_nullable) with_nulls.nulls.push_back(i);
    }
    if (!with_nulls.nulls.empty()) cases_.push_back(std::move(with_nulls));
  }

  const Manifest& manifest_;
  const LaunchRule& launch_;
  const std::vector<std::string> words_;
  Random random_;
  std::vector<int64_t> tiles_;  // by size: how much of it makes one more group; 0 if none does
  Sizes one_tile_;              // the fewest groups, all of them full
  int64_t stride_ = 1;          // the longest that the source spells out
  int64_t elements_ = 0;        // of one buffer, that take a group more than two rounds
  std::vector<Case> cases_;
  absl::Status first_error_;
};

}  // namespace

absl::StatusOr<std::vector<Case>> PlanSanitizerCases(const Manifest& manifest, const LaunchRule& launch,
                                                     const std::string& words, uint64_t seed) {
  return SanitizerPlanner(manifest, launch, words, seed).Plan();
}

}  // namespace kernelgraph::kernels

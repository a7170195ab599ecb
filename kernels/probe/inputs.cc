#include "kernels/probe/inputs.h"

#include <algorithm>
#include <numeric>
#include <unordered_set>

#include "base/status.h"
#include "base/strings.h"
#include "kernels/manifest/fixed_case.h"
#include "kernels/manifest/shape.h"
#include "kernels/probe/patterns.h"

namespace kernelgraph::kernels {
namespace {

// The fills whose elements depend on each other: indices without repeats, and offsets.
// `count` numbers from 0 to `highest`, in random order.
std::vector<uint64_t> SampleWithoutRepeats(size_t count, uint64_t highest, Random& random) {
  std::vector<uint64_t> sample;
  if (highest / 2 > count) {
    // Fewer than half of the draws are repeats.
    std::unordered_set<uint64_t> taken;
    while (sample.size() < count) {
      if (const uint64_t next = random.UpTo(highest); taken.insert(next).second) sample.push_back(next);
    }
    return sample;
  }
  sample.resize(highest + 1);
  std::iota(sample.begin(), sample.end(), 0);
  for (size_t i = 0; i < count; ++i) std::swap(sample[i], sample[i + random.UpTo(highest - i)]);
  sample.resize(count);
  return sample;
}

// Integers from `low` to `high`, which are at least as many as `array` is long. kLowest counts up
// from the one end, and kHighest down from the other.
void DrawDistinct(Number low, Number high, Pattern pattern, Random& random, Array& array) {
  const size_t length = array.length();
  if (pattern == Pattern::kLowest || pattern == Pattern::kHighest) {
    for (size_t i = 0; i < length; ++i) array.Set(i, pattern == Pattern::kLowest ? low + i : high - i);
    return;
  }
  const std::vector<uint64_t> sample =
      SampleWithoutRepeats(length, static_cast<uint64_t>(high - low), random);
  for (size_t i = 0; i < length; ++i) array.Set(i, low + sample[i]);
}

// Sorts values that lie from `low` to `high`, and makes those the first and the last.
void MakeAscending(Number low, Number high, Array& array) {
  std::vector<Number> values(array.length());
  for (size_t i = 0; i < values.size(); ++i) values[i] = array.Exact(i);
  values.back() = high;
  values.front() = low;
  std::ranges::sort(values);
  for (size_t i = 0; i < values.size(); ++i) array.Set(i, values[i]);
}

// For a float, the values of the type that lie in [low, high), so that no rounding leaves the range.
absl::StatusOr<Bounds> BoundsOf(const Fill& fill, const std::vector<Number>& ends, ElementType type) {
  if (!(ends[0] <= ends[1]) || !std::isfinite(ends[1] - ends[0])) {
    return fill.arguments[0].ErrorHere("has to be finite, and at most the finite high end of the range");
  }
  if (!IsFloat(type)) return Bounds{ends[0], ends[1]};
  double low = RoundedTo(type, static_cast<double>(ends[0]));
  double high = RoundedTo(type, static_cast<double>(ends[1]));
  if (low < ends[0]) low += UlpOf(type, low);
  if (high >= ends[1]) high -= UlpOf(type, high);
  return low <= high ? Bounds{low, high} : Bounds{ends[0], ends[0]};
}

// Without stated ends, the range is that of the array's own indices.
absl::Status DrawOrdered(const Fill& fill, std::vector<Number> ends, Pattern pattern, Random& random,
                         Array& array) {
  const auto reject = [&](std::string_view cause) {
    return InputError(fill.place.file, fill.place.position, cause);
  };
  if (ends.empty()) ends = {0, static_cast<Number>(array.length() - 1)};
  if (!CanHold(array.type(), ends[1]))
    return reject(fmt::format("the indices of {} do not fit in {}", Counted(array.length(), "element"),
                              NameOf(array.type())));
  if (fill.kind == Fill::Kind::kDistinct) {
    if (ends[1] - ends[0] + 1 < array.length())
      return reject(
          fmt::format("the range has too few values for {}", Counted(array.length(), "distinct element")));
    DrawDistinct(ends[0], ends[1], pattern, random, array);
    return absl::OkStatus();
  }
  KG_ASSIGN_OR_RETURN(const Bounds bounds, BoundsOf(fill, ends, array.type()));
  DrawWithin(bounds, pattern == Pattern::kLowest || pattern == Pattern::kHighest ? pattern : Pattern::kDrawn,
             0, random, array);
  MakeAscending(bounds.low, bounds.high, array);
  return absl::OkStatus();
}

// `fill` may be null. Gives whether the values are continuous.
absl::StatusOr<bool> DrawValues(const Fill* fill, const Case& probe_case, Pattern pattern, Random& random,
                                Array& array) {
  const ElementType type = array.type();
  const size_t hot = std::min<size_t>(probe_case.hot_index, array.length() - 1);
  const Fill::Kind kind = fill == nullptr ? Fill::Kind::kAny : fill->kind;
  if (kind == Fill::Kind::kNormal) pattern = Pattern::kDrawn;
  if (kind == Fill::Kind::kNormal || (kind == Fill::Kind::kAny && IsFloat(type))) {
    DrawFreely(pattern, hot, random, array);
    return !IsConstant(pattern);
  }
  if (fill == nullptr || kind == Fill::Kind::kAny || kind == Fill::Kind::kBits) {
    DrawWithin({LowestOf(type), HighestOf(type)}, pattern, hot, random, array);
    return false;
  }
  std::vector<Number> arguments;
  for (const Quantity& argument : fill->arguments) {
    KG_ASSIGN_OR_RETURN(arguments.emplace_back(), argument.Evaluate(type, probe_case.sizes));
  }
  if (fill->kind == Fill::Kind::kChoice) DrawAmong(arguments, pattern, hot, random, array);
  if (fill->kind == Fill::Kind::kDistinct || fill->kind == Fill::Kind::kAscending)
    KG_RETURN_IF_ERROR(DrawOrdered(*fill, arguments, pattern, random, array));
  if (fill->kind != Fill::Kind::kUniform) return false;
  KG_ASSIGN_OR_RETURN(const Bounds bounds, BoundsOf(*fill, arguments, type));
  DrawWithin(bounds, pattern, hot, random, array);
  return IsFloat(type);
}

absl::StatusOr<Input> DrawInput(const Manifest& manifest, const Case& probe_case, size_t index, size_t length,
                                uint32_t variation) {
  const Parameter& parameter = manifest.parameters[index];
  if (probe_case.IsNull(manifest, index - parameter.field))
    return Input{.values = Array(parameter.element, 0), .is_null = true};
  Input input{length, Array(parameter.element, parameter.IsFilled() ? length : 0)};
  if (input.values.length() == 0) return input;
  if (probe_case.fixed && manifest.cases[*probe_case.fixed].given.contains(index)) {
    input.values = Expand(manifest.cases[*probe_case.fixed].given.at(index), length);
    return input;
  }
  Random random(probe_case.Seed(variation), index);
  const bool takes_pattern =
      probe_case.only.value_or(index) == index && Affects(probe_case.pattern, parameter);
  const Pattern pattern = takes_pattern ? probe_case.pattern : Pattern::kDrawn;
  if (const size_t count = parameter.values.size(); count > 0) {
    for (size_t first = 0; first < count; ++first) {
      KG_ASSIGN_OR_RETURN(const Number value,
                          parameter.values[first].Evaluate(parameter.element, probe_case.sizes));
      for (size_t i = first; i < length; i += count) input.values.Set(i, value);
    }
  } else {
    const Fill* fill =
        parameter.fills.empty() ? nullptr : &Random(probe_case.draw, ~index).OneOf(parameter.fills);
    KG_ASSIGN_OR_RETURN(input.is_continuous, DrawValues(fill, probe_case, pattern, random, input.values));
  }
  if (pattern >= Pattern::kFewNonfinite && pattern != Pattern::kUnusedNonfinite)
    SprinkleNonfinite(parameter.nonfinite, probe_case, random, input.values);
  return input;
}

}  // namespace

absl::StatusOr<Inputs> DrawInputs(const Manifest& manifest, const Case& probe_case, uint32_t variation) {
  KG_ASSIGN_OR_RETURN(const std::vector<size_t> lengths, LengthsAt(manifest, probe_case.sizes));
  Inputs inputs;
  for (size_t i = 0; i < lengths.size(); ++i) {
    absl::StatusOr<Input> input = DrawInput(manifest, probe_case, i, lengths[i], variation);
    if (!input.ok()) return WithSizes(input.status(), manifest, probe_case.sizes);
    inputs.push_back(*std::move(input));
  }
  return inputs;
}

bool HasIndependentElements(const Manifest& manifest, const Parameter& parameter) {
  return manifest.generator_command.empty() && std::ranges::none_of(parameter.fills, [](const Fill& fill) {
           return fill.kind == Fill::Kind::kDistinct || fill.kind == Fill::Kind::kAscending;
         });
}

size_t ElementsOf(const Inputs& inputs) {
  size_t elements = 0;
  for (const Input& input : inputs) elements += input.length;
  return elements;
}

}  // namespace kernelgraph::kernels

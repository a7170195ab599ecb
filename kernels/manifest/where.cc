#include "kernels/manifest/where.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "kernels/values/random.h"

namespace kernelgraph::kernels {
namespace {

Number ShortfallAt(const Manifest& manifest, const Sizes& sizes) {
  Number sum = 0;
  for (const Expression& condition : manifest.where) sum += condition.Shortfall(sizes);
  return sum;
}

// Tries steps of every power of two, since a quotient may not change for a small one.
bool ImproveSize(const Manifest& manifest, size_t index, Sizes& sizes, Number& shortfall) {
  const SizeRange& range = manifest.size_ranges[index];
  const int64_t from = range.IndexNear(sizes[index]);
  const Number before = shortfall;
  Sizes tried = sizes;
  for (uint64_t step = 1; step / 2 < static_cast<uint64_t>(range.last_index()) && shortfall > 0; step *= 2) {
    const auto down = static_cast<int64_t>(std::min<uint64_t>(step, from));
    const auto up = static_cast<int64_t>(std::min<uint64_t>(step, range.last_index() - from));
    for (const int64_t place : {from - down, from + up}) {
      tried[index] = range.At(place);
      const Number own = ShortfallAt(manifest, tried);
      if (own >= shortfall) continue;
      shortfall = own;
      sizes[index] = tried[index];
    }
  }
  return shortfall < before;
}

// Gives whether the sizes are allowed in the end.
bool Descend(const Manifest& manifest, Sizes& sizes, std::optional<size_t> held) {
  constexpr int kMostRounds = 128;
  // So that nearby sizes end at different edges.
  uint64_t first = 0;
  for (const int64_t size : sizes) first += static_cast<uint64_t>(size);
  Number shortfall = ShortfallAt(manifest, sizes);
  bool has_improved = true;
  for (int round = 0; round < kMostRounds && shortfall > 0 && std::exchange(has_improved, false); ++round) {
    for (size_t turn = 0; turn < sizes.size(); ++turn) {
      const size_t index = (first + turn) % sizes.size();
      has_improved |= index != held && ImproveSize(manifest, index, sizes, shortfall);
    }
  }
  return shortfall == 0;
}

// By ratios, so that each size weighs alike. That which is held comes first.
double DistanceOf(const Sizes& sizes, const Sizes& wanted, std::optional<size_t> held) {
  constexpr double kWeightOfHeld = 1000;
  double sum = 0;
  for (size_t i = 0; i < sizes.size(); ++i) {
    const double ratio = (static_cast<double>(sizes[i]) + 1) / (static_cast<double>(wanted[i]) + 1);
    sum += std::abs(std::log(ratio)) * (i == held ? kWeightOfHeld : 1);
  }
  return sum;
}

// A descent takes the side of an `||` that is soonest met, which may be far off. The other is most often met
// by a change to one size, or by round ones.
Sizes NearerThan(const Manifest& manifest, Sizes best, const Sizes& wanted, std::optional<size_t> held) {
  constexpr int64_t kMostSteps = 1024;
  constexpr int kRoundings = 256;
  constexpr uint64_t kRoundestPower = 16;
  double least = DistanceOf(best, wanted, held);
  const auto is_worth_trying = [&](const Sizes& sizes) {
    const double distance = DistanceOf(sizes, wanted, held);
    if (distance >= least) return false;
    if (ShortfallAt(manifest, sizes) > 0) return true;
    least = distance;
    best = sizes;
    return false;
  };
  for (size_t i = 0; i < wanted.size(); ++i) {
    const SizeRange& range = manifest.size_ranges[i];
    const int64_t from = range.IndexNear(wanted[i]);
    for (const int64_t way : {-1, 1}) {
      Sizes sizes = wanted;
      for (int64_t step = 1; step <= std::min(kMostSteps, way < 0 ? from : range.last_index() - from);
           ++step) {
        sizes[i] = range.At(from + way * step);
        if (!is_worth_trying(sizes)) break;
      }
    }
  }
  Random random(0);
  for (int round = 0; round < kRoundings; ++round) {
    Sizes sizes = wanted;
    for (size_t i = 0; i < sizes.size(); ++i) {
      const uint64_t power = random.UpTo(
          std::min<uint64_t>(kRoundestPower, std::bit_width(static_cast<uint64_t>(sizes[i]) / 2)));
      sizes[i] = manifest.size_ranges[i].Near(sizes[i] >> power << power);
    }
    is_worth_trying(sizes);
  }
  return best;
}

}  // namespace

absl::Status CheckWhere(const Manifest& manifest, const Sizes& sizes) {
  for (const Expression& condition : manifest.where) {
    if (condition.Shortfall(sizes) > 0) return condition.ErrorHere("does not hold");
  }
  return absl::OkStatus();
}

absl::StatusOr<Sizes> FindAllowedSizes(const Manifest& manifest) {
  // Enough to come by every combination of a few short ranges.
  constexpr int kStarts = 20'000;
  constexpr int kDescents = 64;
  Random random(0);
  for (int start = 0; start < kStarts; ++start) {
    Sizes sizes;
    for (const SizeRange& range : manifest.size_ranges) {
      const int64_t reach = start == 0 ? 0 : range.last_index() >> (start % 2 == 0 ? random.UpTo(16) : 0);
      sizes.push_back(range.At(static_cast<int64_t>(random.UpTo(reach))));
    }
    if (start < kDescents ? Descend(manifest, sizes, {}) : ShortfallAt(manifest, sizes) == 0) return sizes;
  }
  return manifest.where.front().ErrorHere(
      manifest.where.size() == 1 ? "holds for no sizes that could be found"
                                 : "and the other conditions hold together for no sizes that could be found");
}

Sizes MovedTowards(const Manifest& manifest, Sizes sizes, size_t index, int64_t value) {
  // A condition such as `n % 32 == 0` leaves holes, which must not be taken for its edge.
  constexpr int64_t kWidestHole = 64;
  const SizeRange& range = manifest.size_ranges[index];
  const int64_t from = range.IndexNear(sizes[index]);
  const int64_t way = range.IndexNear(value) > from ? 1 : -1;
  // The most steps of at most `steps` that end at an allowed size, unless that is further back than a hole.
  const auto allowed_up_to = [&](int64_t steps) -> std::optional<int64_t> {
    for (int64_t own = steps; own > steps - kWidestHole; --own) {
      sizes[index] = range.At(from + way * own);
      if (own == 0 || ShortfallAt(manifest, sizes) == 0) return own;
    }
    return std::nullopt;
  };
  int64_t far = std::abs(range.IndexNear(value) - from);
  int64_t near = allowed_up_to(far) ? far : 0;
  while (far - near > 1) {
    const int64_t middle = near + (far - near) / 2;
    (allowed_up_to(middle) ? near : far) = middle;
  }
  sizes[index] = range.At(from + way * allowed_up_to(near).value_or(0));
  return sizes;
}

Sizes AllowedNear(const Manifest& manifest, Sizes wanted, std::optional<size_t> held) {
  if (ShortfallAt(manifest, wanted) == 0) return wanted;
  Sizes sizes = wanted;
  if (!Descend(manifest, sizes, held) && !(held && Descend(manifest, sizes, {})))
    sizes = manifest.allowed_sizes;
  for (size_t turn = 0; turn < sizes.size(); ++turn) {
    const size_t index = (held.value_or(0) + turn) % sizes.size();
    sizes = MovedTowards(manifest, std::move(sizes), index, wanted[index]);
  }
  const bool has_choice = std::ranges::any_of(manifest.where, [](const Expression& condition) {
    return condition.text().find("||") != std::string::npos;
  });
  return has_choice ? NearerThan(manifest, std::move(sizes), wanted, held) : sizes;
}

}  // namespace kernelgraph::kernels

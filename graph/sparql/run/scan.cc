// Joining rows with a triple pattern, by looking up whichever of its ends they bind.
#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "graph/sparql/plan/conditions.h"
#include "graph/sparql/run/operator.h"

namespace kernelgraph::graph::sparql {
namespace {

// Up to this many positions a key, galloping touches less memory than halving.
constexpr size_t kWidestGapToMerge = 16;

uint64_t BitsOf(TermId id) { return std::bit_cast<uint64_t>(id); }

// The first position from `from` on whose key does not pass.
template <typename Passes>
size_t Gallop(std::span<const TermId> sorted, size_t from, const Passes& passes) {
  size_t stride = 1;
  for (; from + stride <= sorted.size() && passes(sorted[from + stride - 1]); stride *= 2) from += stride;
  const std::span<const TermId> gap = sorted.subspan(from, std::min(stride - 1, sorted.size() - from));
  return from + (std::partition_point(gap.begin(), gap.end(), passes) - gap.begin());
}

void Merge(std::span<const TermId> sorted, std::span<const TermId> wanted, std::vector<size_t>& positions) {
  size_t at = positions[0];
  for (size_t i = 0; i < wanted.size(); ++i) {
    const uint64_t key = BitsOf(wanted[i]);
    const auto is_below = [key](TermId id) { return BitsOf(id) < key; };
    if (at < sorted.size() && is_below(sorted[at])) ++at;
    if (at < sorted.size() && is_below(sorted[at])) at = Gallop(sorted, at + 1, is_below);
    positions[i] = at;
  }
}

// Each key lies within `count` places of its position.
void HalveInStep(const TermId* sorted, size_t count, std::span<const TermId> wanted,
                 std::vector<size_t>& positions) {
  while (count > 0) {
    const size_t half = (count + 1) / 2;
    count -= half;
    for (size_t i = 0; i < wanted.size(); ++i) {
      positions[i] +=
          half & -static_cast<size_t>(BitsOf(sorted[positions[i] + half - 1]) < BitsOf(wanted[i]));
    }
  }
}

// For each of `wanted`, the first position of `sorted` that is not below it.
//
// Keys that come in order and lie close together are merged with the column, galloping over the gaps.
// Others are all searched for in step, one halving at a time, so that their cache misses overlap.
std::vector<size_t> Locate(std::span<const TermId> sorted, std::span<const TermId> wanted) {
  if (wanted.empty()) return {};
  const bool in_order = std::ranges::is_sorted(wanted, {}, BitsOf);
  const auto first = in_order ? std::ranges::lower_bound(sorted, wanted.front()) : sorted.begin();
  const auto last = in_order ? std::lower_bound(first, sorted.end(), wanted.back()) : sorted.end();
  const auto count = static_cast<size_t>(last - first);
  std::vector<size_t> positions(wanted.size(), first - sorted.begin());
  if (in_order && count <= kWidestGapToMerge * wanted.size()) {
    Merge(sorted, wanted, positions);
  } else {
    HalveInStep(sorted.data(), count, wanted, positions);
  }
  return positions;
}

// The end of the stretch of `key` that starts at `from`, which may be empty.
size_t GallopPast(std::span<const TermId> sorted, size_t from, TermId key) {
  return Gallop(sorted, from, [key](TermId id) { return id == key; });
}

// The rows whose key stands where Locate() says.
RowList RowsFound(std::span<const TermId> sorted, std::span<const TermId> wanted,
                  const std::vector<size_t>& positions) {
  if (sorted.empty()) return {};
  RowList rows(wanted.size());
  size_t count = 0;
  for (uint32_t row = 0; row < wanted.size(); ++row) {
    rows[count] = row;
    count += sorted[std::min(positions[row], sorted.size() - 1)] == wanted[row] ? 1 : 0;
  }
  rows.resize(count);
  return rows;
}

// A variable that every row binds, and one that none does.
bool IsGiven(Node node, const Batch& batch) {
  return node.is_variable() && !batch.columns[node.index].empty() && IsAllBound(batch.columns[node.index]);
}
bool IsOpen(Node node, const Batch& batch) { return node.is_variable() && batch.columns[node.index].empty(); }

bool IsSingleValued(const Columns& index) { return index.distinct_keys() == index.size(); }

enum Given : uint8_t { kNeither, kSubject, kObject, kBoth };

// Rows of a batch that give the same ends of the pattern.
struct Probes {
  RowList rows;
  Column subjects;
  Column objects;
};

class ScanOperator final : public Stage {
 public:
  ScanOperator(const Scan& scan, const Wiring& wiring)
      : Stage(wiring),
        scan_(scan),
        nodes_{scan.pattern.subject, scan.pattern.predicate, scan.pattern.object},
        repeats_(nodes_[0] == nodes_[1] || nodes_[0] == nodes_[2] || nodes_[1] == nodes_[2]) {}

  bool Push(Batch& batch) override {
    if (scan_.sources.size() == 1 && nodes_[1].is_constant()) {
      const Run& run = *scan_.sources[0].run;
      const bool has_subjects = IsGiven(nodes_[0], batch);
      if (has_subjects && IsOpen(nodes_[2], batch) && IsSingleValued(run.by_subject))
        return AddColumn(batch, nodes_[0], run.by_subject, nodes_[2]);
      if (IsOpen(nodes_[0], batch) && IsGiven(nodes_[2], batch) && IsSingleValued(run.by_object))
        return AddColumn(batch, nodes_[2], run.by_object, nodes_[0]);
      if (has_subjects && nodes_[2].is_constant())
        return KeepSubjectsAmong(run.by_object.ValuesOf(context().terms.IdOf(nodes_[2])), batch);
    }
    Matches matches(*this, batch, nodes_);
    const bool by_predicate = nodes_[1].is_variable() && !batch.columns[nodes_[1].index].empty();
    std::array<Probes, 4> probes;
    for (const Source& source : scan_.sources) {
      if (by_predicate || &source == scan_.sources.data()) probes = SortOut(batch, source.predicate);
      for (const uint32_t row : probes[kNeither].rows) ReadAll(source, row, matches);
      LookUp(source, probes[kSubject], true, matches);
      LookUp(source, probes[kObject], false, matches);
      Check(source, probes[kBoth], matches);
      matches.Spend(4 * batch.rows);
    }
    return matches.Flush();
  }

 private:
  // Most patterns ask for a property with at most one value for each key. The batch just gains a column.
  bool AddColumn(Batch& batch, Node given, const Columns& index, Node open) {
    const std::span<const TermId> keys = index.keys();
    const std::span<const TermId> wanted = batch.columns[given.index];
    Column& found = batch.columns[open.index];
    // Things that were stored together mostly have the same properties, and so lie alike in each column.
    const size_t first = std::ranges::lower_bound(keys, wanted.front()) - keys.begin();
    if (keys.size() - first >= wanted.size() &&
        std::memcmp(&keys[first], wanted.data(), wanted.size_bytes()) == 0) {
      const std::span<const TermId> values = index.values().subspan(first, wanted.size());
      found.assign(values.begin(), values.end());
      return Emit(batch);
    }
    const std::vector<size_t> positions = Locate(keys, wanted);
    found.resize(wanted.size());
    for (size_t row = 0; row < wanted.size(); ++row)
      found[row] = index.values()[std::min(positions[row], keys.size() - 1)];
    return EmitRows(batch, RowsFound(keys, wanted, positions));
  }

  bool KeepSubjectsAmong(std::span<const TermId> sorted, Batch& batch) {
    const std::span<const TermId> subjects = batch.columns[nodes_[0].index];
    return context().budget.Spend(batch.rows) &&
           EmitRows(batch, RowsFound(sorted, subjects, Locate(sorted, subjects)));
  }

  std::array<Probes, 4> SortOut(const Batch& batch, TermId predicate) const {
    const Place subjects(nodes_[0], batch, context().terms);
    const Place predicates(nodes_[1], batch, context().terms);
    const Place objects(nodes_[2], batch, context().terms);
    std::array<Probes, 4> sorted;
    for (uint32_t row = 0; row < batch.rows; ++row) {
      if (predicates[row] && predicates[row] != predicate) continue;
      Probes& probes = sorted[(subjects[row] ? kSubject : 0) | (objects[row] ? kObject : 0)];
      probes.rows.push_back(row);
      if (subjects[row]) probes.subjects.push_back(subjects[row]);
      if (objects[row]) probes.objects.push_back(objects[row]);
    }
    return sorted;
  }

  void ReadAll(const Source& source, size_t row, Matches& matches) const {
    const Columns& by_subject = source.run->by_subject;
    const Columns& by_object = source.run->by_object;
    if (scan_.object_ranges.empty())
      Add(row, by_subject.keys(), source.predicate, by_subject.values(), matches);
    for (const IdRange range : scan_.object_ranges) {
      const auto [first, last] = Positions(by_object.keys(), range);
      Add(row, by_object.values().subspan(first, last - first), source.predicate,
          by_object.keys().subspan(first), matches);
    }
  }

  void LookUp(const Source& source, const Probes& probes, bool by_subject, Matches& matches) const {
    const Columns& index = by_subject ? source.run->by_subject : source.run->by_object;
    const Column& wanted = by_subject ? probes.subjects : probes.objects;
    const std::span<const TermId> subjects = by_subject ? index.keys() : index.values();
    const std::span<const TermId> objects = by_subject ? index.values() : index.keys();
    const std::vector<size_t> positions = Locate(index.keys(), wanted);
    for (size_t i = 0; i < wanted.size(); ++i) {
      const size_t first = positions[i];
      const size_t count = GallopPast(index.keys(), first, wanted[i]) - first;
      Add(probes.rows[i], subjects.subspan(first, count), source.predicate, objects.subspan(first), matches);
    }
  }

  void Check(const Source& source, const Probes& probes, Matches& matches) const {
    if (probes.rows.empty()) return;
    // The subjects of one object are a shorter list to search.
    const bool constant = nodes_[2].is_constant();
    const Columns& index = source.run->by_subject;
    const std::span<const TermId> keys =
        constant ? source.run->by_object.ValuesOf(probes.objects[0]) : index.keys();
    const std::vector<size_t> positions = Locate(keys, probes.subjects);
    for (size_t i = 0; i < positions.size(); ++i) {
      const size_t first = positions[i];
      const size_t count = GallopPast(keys, first, probes.subjects[i]) - first;
      if (count > 0 &&
          (constant || std::ranges::binary_search(index.values().subspan(first, count), probes.objects[i]))) {
        Add(probes.rows[i], {&probes.subjects[i], 1}, source.predicate, {&probes.objects[i], 1}, matches);
      }
    }
  }

  // There is an object for each subject.
  void Add(size_t row, std::span<const TermId> subjects, TermId predicate, std::span<const TermId> objects,
           Matches& matches) const {
    constexpr size_t kWorthCopying = 8;
    if (subjects.size() >= kWorthCopying && nodes_[1].is_constant() && !repeats_ && settled() == nullptr)
      return matches.AddMany(row, subjects.size(),
                             std::array<const TermId*, 3>{subjects.data(), nullptr, objects.data()});
    for (size_t i = 0; i < subjects.size() && matches.Wants(row); ++i) {
      const std::array<TermId, 3> triple{subjects[i], predicate, objects[i]};
      if (!repeats_ || AgreesWithItself(triple)) {
        matches.Add(row, std::span(triple));
      } else {
        matches.Spend(1);
      }
    }
  }

  // For a pattern in which a variable stands twice.
  bool AgreesWithItself(const std::array<TermId, 3>& triple) const {
    for (size_t i = 0; i < 3; ++i) {
      if (nodes_[i] == nodes_[(i + 1) % 3] && triple[i] != triple[(i + 1) % 3]) return false;
    }
    return true;
  }

  const Scan& scan_;
  std::array<Node, 3> nodes_;
  bool repeats_;
};

}  // namespace

std::unique_ptr<Operator> MakeOperator(const Scan& scan, const Wiring& wiring) {
  return std::make_unique<ScanOperator>(scan, wiring);
}

}  // namespace kernelgraph::graph::sparql

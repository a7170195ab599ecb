// Joining rows with a triple pattern. A search starts where the last one ended and gallops from there,
// so rows that come in order are merged with the index, and others cost a binary search each.
#include <array>

#include "graph/sparql/plan/conditions.h"
#include "graph/sparql/run/matches.h"

namespace kernelgraph::graph::sparql {
namespace {

// Without branches to mispredict.
size_t FirstNotBelow(const TermId* keys, size_t first, size_t count, TermId key) {
  if (count == 0) return first;
  const TermId* base = keys + first;
  while (count > 1) {
    const size_t half = count / 2;
    __builtin_prefetch(base + half / 2);
    __builtin_prefetch(base + half + half / 2);
    base += std::bit_cast<uint64_t>(base[half - 1]) < std::bit_cast<uint64_t>(key) ? half : 0;
    count -= half;
  }
  return base - keys + (*base < key ? 1 : 0);
}

// The first position whose key is not below `key`. `near` is a guess.
inline size_t Seek(std::span<const TermId> keys, size_t near, TermId key) {
  if (near > 0 && keys[near - 1] >= key) return FirstNotBelow(keys.data(), 0, near, key);
  if (near == keys.size() || keys[near] >= key) return near;
  size_t stride = 1;
  while (near + stride < keys.size() && keys[near + stride] < key) {
    near += stride;
    stride *= 4;
  }
  return FirstNotBelow(keys.data(), near + 1, std::min(stride - 1, keys.size() - near - 1), key);
}

class ScanOperator final : public Stage {
 public:
  ScanOperator(const Scan& scan, const Wiring& wiring)
      : Stage(wiring),
        scan_(scan),
        nodes_{scan.pattern.subject, scan.pattern.predicate, scan.pattern.object},
        repeats_(nodes_[0] == nodes_[1] || nodes_[0] == nodes_[2] || nodes_[1] == nodes_[2]),
        cursors_(scan.sources.size()) {
    const TermId object = context().terms.IdOf(scan.pattern.object);
    for (size_t i = 0; object && i < cursors_.size(); ++i) {
      cursors_[i].subjects_of_constant = scan.sources[i].run->by_object.ValuesOf(object);
    }
  }

  bool Push(Batch& batch) override {
    Matches matches(*this, batch, nodes_);
    const Terms& terms = context().terms;
    const Place subjects(nodes_[0], batch, terms);
    const Place predicates(nodes_[1], batch, terms);
    const Place objects(nodes_[2], batch, terms);
    for (size_t i = 0; i < cursors_.size(); ++i) {
      const Source& source = scan_.sources[i];
      for (size_t row = 0; row < batch.rows; ++row) {
        if (matches.Wants(row) && (!predicates[row] || predicates[row] == source.predicate)) {
          Match({matches, row, source.predicate, repeats_ ? &nodes_ : nullptr}, *source.run, cursors_[i],
                subjects[row], objects[row]);
        }
      }
      matches.Spend(batch.rows);
    }
    return matches.Flush();
  }

 private:
  struct Cursor {
    size_t by_subject = 0;
    size_t by_object = 0;
    std::span<const TermId> subjects_of_constant;  // if the object is one
  };

  struct Output {
    Matches& matches;
    size_t row;
    TermId predicate;
    const std::array<Node, 3>* repeating;  // the nodes, if a variable stands twice among them

    bool Add(TermId subject, TermId object) const {
      const std::array<TermId, 3> triple{subject, predicate, object};
      if (repeating != nullptr && !Agrees(triple)) {
        matches.Spend(1);
        return matches.Wants(row);
      }
      return matches.Add(row, std::span(triple));
    }

    bool Agrees(const std::array<TermId, 3>& triple) const {
      for (size_t i = 0; i < 3; ++i) {
        if ((*repeating)[i] == (*repeating)[(i + 1) % 3] && triple[i] != triple[(i + 1) % 3]) return false;
      }
      return true;
    }
  };

  void Match(const Output& output, const Run& run, Cursor& cursor, TermId subject, TermId object) const {
    if (subject && object) {
      if (Holds(run, cursor, subject, object)) output.Add(subject, object);
    } else if (subject || object) {
      const Columns& columns = subject ? run.by_subject : run.by_object;
      const TermId key = subject ? subject : object;
      size_t& at = subject ? cursor.by_subject : cursor.by_object;
      const std::span<const TermId> keys = columns.keys();
      size_t next = at = Seek(keys, at, key);
      for (; next < keys.size() && keys[next] == key; ++next) {
        const TermId value = columns.values()[next];
        if (!output.Add(subject ? key : value, subject ? value : key)) return;
      }
    } else {
      ReadAll(output, run);
    }
  }

  bool Holds(const Run& run, Cursor& cursor, TermId subject, TermId object) const {
    const bool constant = nodes_[2].is_constant();
    const std::span<const TermId> keys = constant ? cursor.subjects_of_constant : run.by_subject.keys();
    const size_t at = cursor.by_subject = Seek(keys, cursor.by_subject, subject);
    if (at == keys.size() || keys[at] != subject) return false;
    if (constant || run.by_subject.values()[at] == object) return true;
    return at + 1 < keys.size() && keys[at + 1] == subject && run.by_subject.Contains({subject, object});
  }

  void ReadAll(const Output& output, const Run& run) const {
    for (const IdRange range : scan_.object_ranges) {
      const auto [first, last] = Positions(run.by_object.keys(), range);
      for (size_t at = first; at < last; ++at) {
        if (!output.Add(run.by_object.values()[at], run.by_object.keys()[at])) return;
      }
    }
    if (!scan_.object_ranges.empty()) return;
    for (size_t at = 0; at < run.by_subject.size(); ++at) {
      if (!output.Add(run.by_subject.keys()[at], run.by_subject.values()[at])) return;
    }
  }

  const Scan& scan_;
  std::array<Node, 3> nodes_;
  bool repeats_;
  std::vector<Cursor> cursors_;  // by source
};

}  // namespace

std::unique_ptr<Operator> MakeOperator(const Scan& scan, const Wiring& wiring) {
  return std::make_unique<ScanOperator>(scan, wiring);
}

}  // namespace kernelgraph::graph::sparql

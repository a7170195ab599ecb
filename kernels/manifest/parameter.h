// A manifest's `params`. An entry of records becomes one Parameter for each field, so that all which draws
// and judges values sees plain arrays of numbers. Only staging.h puts them together again.
#pragma once

#include <absl/status/statusor.h>

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/yaml.h"
#include "kernels/manifest/fill.h"
#include "kernels/manifest/record.h"
#include "kernels/python/callable.h"
#include "kernels/signature/signature.h"

namespace kernelgraph::kernels {

enum class Role : uint8_t {
  kScalar,
  kInput,
  kOutput,  // to be written in full
  kInOut,
  kScratch,
  kLocal,          // an OpenCL __local pointer
  kReferenceOnly,  // which the reference writes, and the kernel does not take
};

// What becomes of a scratch buffer's fill from one call to the next.
enum class Upkeep : uint8_t {
  kNone,   // a call gets what the last one left
  kKept,   // each call has to leave it as it was filled
  kReset,  // the caller fills it again
};

// How a tensor that a Python kernel is given lies in memory.
enum class View : uint8_t {
  kContiguous,
  kTransposed,  // in its last two axes
  kSliced,      // from a tensor that is wider in every axis; with one axis, every other element
};

inline constexpr auto kViewNames = std::to_array<std::string_view>({"contiguous", "transposed", "sliced"});

// What a manifest states; the rest is left to the defaults of the element type.
struct Tolerance {
  std::optional<double> abs;
  std::optional<double> rel;
  std::optional<double> ulp;
  std::optional<double> cos;
  std::optional<double> maxdiff;

  bool HasElementRule() const { return abs || rel || ulp; }
};

// How the items of an entry, which are its elements or its records, lie in memory.
struct Storage {
  std::vector<Expression> axes;       // of one buffer; without a `shape`, the length alone
  std::vector<Expression> strides;    // one for each axis, or none if there are no gaps
  std::optional<Expression> buffers;  // of a table of pointers
};

struct Parameter {
  std::string name;    // "x", or for a field "x.scale"
  std::string entry;   // "x"
  ParameterType type;  // of the entry
  ElementType element = ElementType::kFloat;
  Role role = Role::kScalar;

  // Null for plain numbers. The fields of an entry follow each other among the parameters.
  std::shared_ptr<const Record> record;
  size_t field = 0;
  Storage storage;

  Expression length{1};           // in elements, without gaps
  std::vector<Expression> shape;  // if stated, the extents whose product is the length
  // These two are set only for an entry's first parameter.
  bool is_nullable = false;
  std::string may_alias;         // the input that may be the same buffer
  size_t alignment_bytes = 1;    // the least that is promised
  std::vector<Quantity> values;  // in place of fills; they repeat if there are more elements
  std::vector<Fill> fills;       // a case takes one of them
  std::vector<double> nonfinite;
  Tolerance tolerance;  // of an output: its own, and for a float what the manifest's adds
  Upkeep upkeep = Upkeep::kNone;
  std::string ranks;  // of indices: the buffer from whose last axis they pick
  bool has_any_order = false;
  // Of a Python kernel.
  Passing passing = Passing::kArgument;
  std::string gradient_of;
  std::vector<View> views;  // its `layouts`; most cases have the first
  bool may_be_overwritten = false;

  bool IsBuffer() const { return role != Role::kScalar && role != Role::kLocal; }
  bool IsCompared() const { return role == Role::kOutput || role == Role::kInOut; }
  bool IsFromReference() const { return IsCompared() || role == Role::kReferenceOnly; }
  // Whether a case gives it values. Other buffers start out poisoned.
  bool IsFilled() const {
    return role == Role::kScalar || role == Role::kInput || !fills.empty() || !values.empty();
  }
  size_t item_bytes() const { return record == nullptr ? SizeOf(element) : record->size_bytes; }
  size_t field_count() const { return record == nullptr ? 1 : record->fields.size(); }
};

// Whether the items of their entries are the same numbers in the same places.
bool HoldAlike(const Parameter& one, const Parameter& other);

absl::StatusOr<Tolerance> ReadTolerance(const YamlNode& node);

// Reads one entry. `shared` is the manifest's own `tolerance`. A scalar that nothing gives a value is not an
// error here, since fixed cases may.
absl::StatusOr<std::vector<Parameter>> ReadEntryOfParams(const YamlNode& node, const SizeNames& names,
                                                         const Types& types, const Tolerance& shared);

absl::StatusOr<Expression> ReadExpression(const YamlNode& node, const SizeNames& names,
                                          Expression::Type type = Expression::Type::kInteger);

}  // namespace kernelgraph::kernels

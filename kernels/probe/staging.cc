#include "kernels/probe/staging.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "kernels/manifest/layout.h"
#include "kernels/values/random.h"

namespace kernelgraph::kernels {
namespace {

uint64_t BitsOf(ElementType type, Number value) {
  Array array(type, 1);
  array.Set(0, value);
  uint64_t bits = 0;
  std::memcpy(&bits, array.bytes().data(), array.bytes().size());
  return bits;
}

StagedArgument::Kind KindFor(const Parameter& parameter, bool is_reference) {
  using Kind = StagedArgument::Kind;
  const Role role = parameter.role;
  if (role == Role::kScalar) return Kind::kScalar;
  if (role == Role::kLocal) return is_reference ? Kind::kScratch : Kind::kLocal;
  // A reference works on copies, and may spoil them.
  if (role == Role::kInput)
    return is_reference || parameter.may_be_overwritten ? Kind::kScratch : Kind::kInput;
  if (parameter.upkeep == Upkeep::kKept) return is_reference ? Kind::kScratch : Kind::kKept;
  return role == Role::kScratch ? Kind::kScratch : Kind::kOutput;
}

// One entry of `params` at a case's sizes, as one callee has it.
class Entry {
 public:
  Entry(const Manifest& manifest, size_t first, const Callee& callee, const Case& probe_case)
      : first_(first),
        fields_(&manifest.parameters[first], manifest.parameters[first].field_count()),
        callee_(callee),
        case_(probe_case),
        is_null_(probe_case.IsNull(manifest, first)),
        view_(callee.is_reference ? View::kContiguous : probe_case.ViewOf(own(), first)),
        layout_(Layout::Of(own(), probe_case.sizes, view_).value_or(Layout())) {}

  const Parameter& own() const { return fields_[0]; }
  bool is_null() const { return is_null_; }
  bool is_table() const { return own().storage.buffers && !is_null(); }
  size_t buffers() const { return layout_.buffers; }

  // One for each buffer.
  std::vector<StagedArgument> Arguments(const Inputs& inputs) const {
    if (is_null()) return {{.kind = StagedArgument::Kind::kNull, .name = own().entry, .form = Form()}};
    std::vector<StagedArgument> arguments(buffers(), Blank());
    std::vector<std::string> images = own().IsFilled() ? Packed(inputs) : std::vector<std::string>();
    for (size_t i = 0; i < images.size(); ++i) arguments[i].bytes = std::move(images[i]);
    return arguments;
  }

  // Sets the outputs of its fields.
  void Unpack(std::span<std::string> images, Outputs& outputs) const {
    for (size_t field = 0; field < fields_.size(); ++field) {
      const ElementType type = TypeOf(field);
      std::string bytes = IsPlain() ? std::move(images[0]) : "";
      for (size_t buffer = 0; !IsPlain() && buffer < images.size() && !images[buffer].empty(); ++buffer)
        ForEachOffset(field, [&](size_t offset) { bytes.append(images[buffer], offset, SizeOf(type)); });
      Array& output = outputs[first_ + field] = Array::FromBytes(type, std::move(bytes));
      if (callee_.is_reference && type != ReferenceTypeOf(type)) output = output.As(ReferenceTypeOf(type));
    }
  }

 private:
  bool IsPlain() const { return own().record == nullptr && layout_.is_dense() && !own().storage.buffers; }

  // A reference takes a record as the kernel's own bytes.
  ElementType TypeOf(size_t field) const {
    const ElementType element = fields_[field].element;
    return callee_.is_reference && own().record == nullptr ? ReferenceTypeOf(element) : element;
  }

  size_t item_bytes() const { return own().record == nullptr ? SizeOf(TypeOf(0)) : own().item_bytes(); }

  std::span<const size_t> OffsetsInItem(size_t field) const {
    static constexpr std::array<size_t, 1> kStart = {0};
    return own().record == nullptr ? std::span<const size_t>(kStart) : own().record->fields[field].offsets;
  }

  // Of the field's numbers in one buffer, in bytes.
  void ForEachOffset(size_t field, absl::FunctionRef<void(size_t)> visit) const {
    const std::span<const size_t> offsets = OffsetsInItem(field);
    const size_t size = item_bytes();
    layout_.ForEachPlace([&](size_t place) {
      for (const size_t offset : offsets) visit(place * size + offset);
    });
  }

  std::string ItemOf(absl::FunctionRef<uint64_t(ElementType)> bits_of) const {
    // Padding is nothing that a kernel could take for zero.
    std::string item(item_bytes(), '\x7B');
    for (size_t field = 0; field < fields_.size(); ++field) {
      const uint64_t bits = bits_of(TypeOf(field));
      for (const size_t offset : OffsetsInItem(field))
        std::memcpy(&item[offset], &bits, SizeOf(TypeOf(field)));
    }
    return item;
  }

  std::string Poison(size_t round) const {
    return ItemOf([&](ElementType type) { return PoisonBits(type, case_.draw)[round]; });
  }

  ArgumentForm Form() const {
    ArgumentForm form{.name = own().entry,
                      .element = own().element,
                      .has_shape = !own().shape.empty(),
                      .passing = own().passing,
                      .gradient_of = own().gradient_of};
    for (const auto [extent, stride] :
         Layout::AxesOf(own(), case_.sizes, view_).value_or(std::vector<Layout::Axis>())) {
      form.shape.push_back(extent);
      form.strides.push_back(stride);
    }
    return form;
  }

  StagedArgument Blank() const {
    StagedArgument argument{
        .kind = KindFor(own(), callee_.is_reference),
        .name = own().entry,
        .element_bytes = item_bytes(),
        .length = layout_.extent,
        .alignment_bytes = std::max(own().alignment_bytes, own().record == nullptr ? item_bytes() : 1),
        .poison = {Poison(0), Poison(1)},
        .carries_over =
            layout_.is_dense() &&
            (own().role == Role::kOutput || (own().role == Role::kScratch && own().upkeep == Upkeep::kNone)),
        .form = Form()};
    if (own().entry == callee_.result) argument.route = StagedArgument::Route::kReturned;
    if (layout_.is_dense() || callee_.is_reference) return argument;
    argument.gaps.assign(layout_.extent, 1);
    layout_.ForEachPlace([&](size_t place) { argument.gaps[place] = 0; });
    argument.gap_filler = argument.poison;
    // To add to a NaN or to a huge number changes neither.
    if (!argument.IsReadOnly()) {
      argument.gap_filler[1] = ItemOf([&](ElementType type) {
        return IsFloat(type) ? BitsOf(type, -0.15625) : PoisonBits(type, case_.draw)[1];
      });
    }
    return argument;
  }

  std::vector<std::string> Packed(const Inputs& inputs) const {
    std::vector<std::string> images;
    if (IsPlain()) {
      images.push_back(inputs[first_].values.As(TypeOf(0)).bytes());
      return images;
    }
    std::string blank;
    const std::string poison = Poison(0);
    for (size_t place = 0; place < layout_.extent; ++place) blank += poison;
    images.assign(buffers(), blank);
    for (size_t field = 0; field < fields_.size(); ++field) {
      const Array values = inputs[first_ + field].values.As(TypeOf(field));
      size_t next = 0;
      for (std::string& image : images)
        ForEachOffset(field,
                      [&](size_t offset) { std::ranges::copy(values.BytesAt(next++), &image[offset]); });
    }
    return images;
  }

  size_t first_;
  std::span<const Parameter> fields_;
  const Callee& callee_;
  const Case& case_;
  bool is_null_;
  View view_;
  Layout layout_;
};

// The output starts out as the input, which is then only another name for it.
void Alias(size_t output, size_t input, std::vector<StagedArgument>& arguments) {
  StagedArgument& kept = arguments[output];
  kept.bytes = std::move(arguments[input].bytes);
  kept.alignment_bytes = std::max(kept.alignment_bytes, arguments[input].alignment_bytes);
  kept.carries_over = false;
  arguments[input] = {.kind = StagedArgument::Kind::kAlias,
                      .name = arguments[input].name,
                      .targets = {output},
                      .form = arguments[input].form};
}

}  // namespace

Callee Callee::Of(const Manifest& manifest, bool takes_local_pointers, bool is_reference) {
  Callee callee{.is_reference = is_reference};
  for (size_t i = 0; i < manifest.parameters.size(); ++i) {
    const Role role = manifest.parameters[i].role;
    if (manifest.parameters[i].field == 0 && (takes_local_pointers || role != Role::kLocal) &&
        (is_reference || role != Role::kReferenceOnly))
      callee.parameters.push_back(i);
  }
  return callee;
}

Signature Callee::SignatureIn(const Manifest& manifest) const {
  Signature signature;
  for (const size_t index : parameters) {
    const Parameter& parameter = manifest.parameters[index];
    ParameterType type = parameter.type;
    if (is_reference && parameter.record != nullptr) {
      type.base = parameter.record->name.empty() ? "struct " + type.base : parameter.record->name;
      type.record_bytes = parameter.record->size_bytes;
    } else if (is_reference && type.element() != ReferenceTypeOf(parameter.element)) {
      type.base = NameOf(ReferenceTypeOf(parameter.element));
    }
    type.is_local &= !is_reference;
    signature.push_back({parameter.entry, type});
  }
  return signature;
}

std::array<uint64_t, 2> PoisonBits(ElementType type, uint32_t draw) {
  const uint64_t bits = Random(draw).Bits();
  if (!IsFloat(type)) return {bits, ~bits};
  // A quiet NaN with a payload that no arithmetic makes; and, since fmin() and fmax() drop a NaN, a huge
  // number.
  return {BitsOf(type, NAN) | 0x15, BitsOf(type, HighestOf(type) * (bits % 2 == 0 ? 0.7 : -0.7))};
}

StageRequest Staged(const Manifest& manifest, const Callee& callee, const Case& probe_case,
                    const Inputs& inputs) {
  std::vector<StagedArgument> arguments(callee.parameters.size());
  for (size_t i = 0; i < callee.parameters.size(); ++i) {
    const Entry entry(manifest, callee.parameters[i], callee, probe_case);
    std::vector<StagedArgument> own = entry.Arguments(inputs);
    if (!entry.is_table()) {
      arguments[i] = std::move(own[0]);
      continue;
    }
    arguments[i] = {.kind = StagedArgument::Kind::kInput,
                    .name = entry.own().entry,
                    .element_bytes = sizeof(void*),
                    .length = own.size(),
                    .alignment_bytes = sizeof(void*)};
    for (StagedArgument& buffer : own) {
      buffer.route = StagedArgument::Route::kInTable;
      buffer.name += fmt::format("[{}]", arguments[i].targets.size());
      arguments[i].targets.push_back(arguments.size());
      arguments.push_back(std::move(buffer));
    }
  }
  const auto argument_of = [&](size_t parameter) {
    return std::ranges::find(callee.parameters, parameter) - callee.parameters.begin();
  };
  for (const size_t output : callee.is_reference ? std::span<const size_t>() : probe_case.aliases)
    Alias(argument_of(output), argument_of(manifest.IndexOf(manifest.parameters[output].may_alias)),
          arguments);
  return {std::move(arguments)};
}

Outputs Unstaged(const Manifest& manifest, const Callee& callee, const Case& probe_case,
                 std::vector<std::string> by_argument) {
  Outputs outputs(manifest.parameters.size());
  size_t in_tables = callee.parameters.size();
  for (size_t i = 0; i < callee.parameters.size(); ++i) {
    const Entry entry(manifest, callee.parameters[i], callee, probe_case);
    const size_t count = entry.is_table() ? entry.buffers() : 1;
    entry.Unpack(std::span(by_argument)
                     .subspan(entry.is_table() ? std::exchange(in_tables, in_tables + count) : i, count),
                 outputs);
  }
  return outputs;
}

Array AsStored(const Parameter& parameter, const Sizes& sizes, Array values) {
  const Layout layout = Layout::Of(parameter, sizes).value_or(Layout());
  if (values.length() == 0 || !layout.Overlaps()) return values;
  std::vector<size_t> last(layout.extent);
  size_t next = 0;
  layout.ForEachPlace([&](size_t place) { last[place] = next++; });
  const size_t item_bytes = values.bytes().size() / layout.buffers / layout.items;
  std::string bytes;
  for (size_t buffer = 0; buffer < layout.buffers; ++buffer) {
    layout.ForEachPlace([&](size_t place) {
      bytes.append(values.bytes(), (buffer * layout.items + last[place]) * item_bytes, item_bytes);
    });
  }
  return Array::FromBytes(values.type(), std::move(bytes));
}

}  // namespace kernelgraph::kernels

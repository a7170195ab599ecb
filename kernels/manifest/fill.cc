#include "kernels/manifest/fill.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/status.h"
#include "base/strings.h"

namespace kernelgraph::kernels {
namespace {

// In the order of Fill::Kind.
constexpr auto kFillNames = std::to_array<std::string_view>(
    {"normal", "uniform", "bits", "choice", "zero", "distinct", "ascending", "any"});

// Splits at the commas that are outside parentheses.
std::vector<std::string_view> SplitArguments(std::string_view text) {
  std::vector<std::string_view> arguments;
  size_t first = 0;
  int depth = 0;
  for (size_t i = 0; i <= text.size(); ++i) {
    if (i == text.size() || (text[i] == ',' && depth == 0)) {
      arguments.push_back(Trim(text.substr(first, i - first)));
      first = i + 1;
    } else if (text[i] == '(' || text[i] == ')') {
      depth += text[i] == '(' ? 1 : -1;
    }
  }
  return arguments;
}

absl::Status CheckFill(const Fill& fill, const YamlNode& node, ElementType element) {
  using enum Fill::Kind;
  const std::string_view name = kFillNames[static_cast<size_t>(fill.kind)];
  const size_t count = fill.arguments.size();
  const bool may_have_range = fill.kind == kDistinct || fill.kind == kAscending;
  if (fill.kind == kUniform || (may_have_range && count > 0)) {
    if (count != 2) return node.ErrorHere("expected {}(LOW, HIGH)", name);
  } else if (fill.kind == kChoice) {
    if (count == 0) return node.ErrorHere("expected choice(A, B, ...)");
  } else if (count > 0) {
    return node.ErrorHere("`{}` takes no arguments", name);
  }
  if ((fill.kind == kBits || fill.kind == kDistinct) && IsFloat(element))
    return node.ErrorHere("`{}` is for integers only", name);
  if (fill.kind == kNormal && !IsFloat(element)) return node.ErrorHere("`normal` is for floats only");
  return absl::OkStatus();
}

absl::StatusOr<Fill> ReadFill(const YamlNode& node, ElementType element, const SizeNames& names) {
  KG_ASSIGN_OR_RETURN(const std::string text, node.AsText());
  const size_t open = text.find('(');
  const std::string_view name = Trim(std::string_view(text).substr(0, open));
  const auto* const known = std::ranges::find(kFillNames, name);
  if (known == kFillNames.end()) {
    return node.ErrorHere("unknown fill {}; did you mean `{}`?", Quoted(name), Nearest(name, kFillNames));
  }
  Fill fill{.kind = static_cast<Fill::Kind>(known - kFillNames.begin()), .place = node.ProblemHere("")};
  if (open != std::string::npos) {
    if (!text.ends_with(')')) return node.ErrorHere("expected `)` at the end of the fill");
    for (const std::string_view argument :
         SplitArguments(std::string_view(text).substr(open + 1, text.size() - open - 2))) {
      KG_ASSIGN_OR_RETURN(fill.arguments.emplace_back(),
                          Quantity::Parse(argument, names, node.ProblemHere(""), element));
    }
  }
  KG_RETURN_IF_ERROR(CheckFill(fill, node, element));
  return fill;
}

}  // namespace

absl::StatusOr<std::vector<Fill>> ReadFills(const YamlNode& owner, ElementType element,
                                            const SizeNames& names) {
  std::vector<Fill> fills;
  const YamlNode* node = owner.Get("fill");
  if (node == nullptr) return fills;
  for (const YamlNode& item : node->AsItems()) {
    KG_ASSIGN_OR_RETURN(fills.emplace_back(), ReadFill(item, element, names));
  }
  if (fills.empty()) return node->ErrorHere("the list of fills is empty");
  return fills;
}

absl::StatusOr<std::vector<double>> ReadNonfinite(const YamlNode& owner, ElementType element) {
  std::vector<double> values;
  const YamlNode* node = owner.Get("nonfinite");
  if (node == nullptr) return values;
  if (!IsFloat(element)) return node->ErrorHere("`nonfinite` is for floats only");
  for (const YamlNode& item : node->AsItems()) {
    const Number value = ParseNumber(Trim(item.text())).value_or(0);
    if (std::isfinite(value)) return item.ErrorHere("expected nan, inf or -inf");
    if (!CanHold(element, value)) return item.ErrorHere("{} has no infinity", NameOf(element));
    values.push_back(static_cast<double>(value));
  }
  return values;
}

absl::StatusOr<std::vector<Quantity>> ReadValue(const YamlNode& owner, ElementType element, size_t count,
                                                const SizeNames& names) {
  std::vector<Quantity> values;
  const YamlNode* node = owner.Get("value");
  if (node == nullptr) return values;
  if (const YamlNode* fill = owner.Get("fill"))
    return fill->ErrorHere("a scalar with a `value` has no `fill`");
  if (node->Is(YamlNode::Type::kList) && node->children().size() != count)
    return node->ErrorHere("expected {}, found {}", Counted(count, "value"), node->children().size());
  for (const YamlNode& item : node->AsItems()) {
    KG_ASSIGN_OR_RETURN(const std::string text, item.AsText());
    KG_ASSIGN_OR_RETURN(values.emplace_back(), Quantity::Parse(text, names, item.ProblemHere(""), element));
  }
  return values;
}

}  // namespace kernelgraph::kernels

#include "graph/sparql/values/value.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/numbers.h"

namespace kernelgraph::graph::sparql {
namespace {

struct XsdType {
  std::string_view name;
  Type type;
  std::string_view least;  // empty if there is no bound
  std::string_view most;
};

constexpr std::array<XsdType, 19> kXsdTypes = {{
    {"double", Type::kDouble},
    {"integer", Type::kInteger},
    {"decimal", Type::kDecimal},
    {"boolean", Type::kBoolean},
    {"dateTime", Type::kDateTime},
    {"date", Type::kDate},
    {"float", Type::kFloat},
    {"long", Type::kInteger, "-9223372036854775808", "9223372036854775807"},
    {"int", Type::kInteger, "-2147483648", "2147483647"},
    {"short", Type::kInteger, "-32768", "32767"},
    {"byte", Type::kInteger, "-128", "127"},
    {"unsignedLong", Type::kInteger, "0", "18446744073709551615"},
    {"unsignedInt", Type::kInteger, "0", "4294967295"},
    {"unsignedShort", Type::kInteger, "0", "65535"},
    {"unsignedByte", Type::kInteger, "0", "255"},
    {"nonNegativeInteger", Type::kInteger, "0", ""},
    {"positiveInteger", Type::kInteger, "1", ""},
    {"nonPositiveInteger", Type::kInteger, "", "0"},
    {"negativeInteger", Type::kInteger, "", "-1"},
}};

const XsdType* FindXsdType(std::string_view datatype) {
  if (!datatype.starts_with(kXsdNamespace)) return nullptr;
  const auto* found = std::ranges::find(kXsdTypes, datatype.substr(kXsdNamespace.size()), &XsdType::name);
  return found == kXsdTypes.end() ? nullptr : found;
}

bool IsExactForm(std::string_view text, const XsdType& type) {
  if (!Decimal::IsLexical(text)) return false;
  if (type.type == Type::kDecimal) return true;
  if (text.find('.') != std::string_view::npos) return false;
  if (type.least.empty() && type.most.empty()) return true;
  const std::optional<Decimal> number = Decimal::Parse(text);
  if (!number) return text.starts_with('-') ? type.least.empty() : type.most.empty();
  return (type.least.empty() || number >= Decimal::Parse(type.least)) &&
         (type.most.empty() || number <= Decimal::Parse(type.most));
}

std::optional<double> ParseReal(std::string_view text) {
  const bool special = text == "NaN" || text == "INF" || text == "+INF" || text == "-INF";
  if (!special && !Decimal::IsLexical(text.substr(0, text.find_first_of("eE")))) return std::nullopt;
  return ParseDouble(text.substr(text.starts_with('+') ? 1 : 0));
}

double NearestFloat(double number) { return static_cast<float>(number); }

}  // namespace

Value Value::Of(const Term& term) {
  Value value;
  value.term_ = term;
  if (term.kind != TermKind::kLiteral) {
    value.type_ = term.kind == TermKind::kIri ? Type::kIri : Type::kBlank;
  } else if (term.datatype.empty() || term.datatype == kXsdString) {
    value.type_ = term.language.empty() ? Type::kString : Type::kLanguageString;
    value.term_.datatype = {};
  } else {
    value.Interpret(term.datatype);
  }
  return value;
}

void Value::Interpret(std::string_view datatype) {
  type_ = Type::kOther;
  const XsdType* known = FindXsdType(datatype);
  if (known == nullptr) return;
  const std::string_view text = term_.value;
  if (known->type == Type::kInteger || known->type == Type::kDecimal) {
    const std::optional<Decimal> number = IsExactForm(text, *known) ? Decimal::Parse(text) : std::nullopt;
    if (!number) return;
    exact_ = *number;
  } else if (known->type == Type::kBoolean) {
    real_ = text == "true" || text == "1" ? 1 : 0;
    if (real_ == 0 && text != "false" && text != "0") return;
  } else if (known->type == Type::kDateTime || known->type == Type::kDate) {
    const std::optional<DateTime> time = DateTime::Parse(text, known->type == Type::kDateTime);
    if (!time) return;
    exact_ = time->Seconds();
  } else {
    const std::optional<double> number = ParseReal(text);
    if (!number) return;
    real_ = known->type == Type::kFloat ? NearestFloat(*number) : *number;
  }
  type_ = known->type;
}

Value Value::Of(const Dictionary& terms, TermId id) {
  if (!id) return {};
  if (id.is_double()) return Real(Type::kDouble, id.real());
  if (id.is_integer()) return Integer(id.integer());
  std::string unused;
  return Of(terms.View(id, unused));
}

Value Value::Copy(const Term& term) {
  auto owned = std::make_shared<std::string>(term.value);
  owned->append(term.datatype).append(term.language);
  const std::string_view all = *owned;
  Value value =
      Of({term.kind, all.substr(0, term.value.size()), all.substr(term.value.size(), term.datatype.size()),
          all.substr(all.size() - term.language.size())});
  value.owned_text_ = std::move(owned);
  return value;
}

Value Value::Boolean(bool truth) {
  Value value;
  value.type_ = Type::kBoolean;
  value.term_ = Term::Boolean(truth);
  value.real_ = truth ? 1 : 0;
  return value;
}

Value Value::Exact(Type type, std::optional<Decimal> number) {
  Value value;
  if (!number) return value;
  value.type_ = type;
  value.term_ = Term::Literal({}, type == Type::kInteger ? kXsdInteger : kXsdDecimal);
  value.exact_ = *number;
  return value;
}

Value Value::Real(Type type, double number) {
  Value value;
  value.type_ = type;
  value.term_ = Term::Literal({}, type == Type::kFloat ? kXsdFloat : kXsdDouble);
  value.real_ = type == Type::kFloat ? NearestFloat(number) : number;
  return value;
}

std::string_view Value::datatype() const {
  if (!is_text()) return term_.datatype;
  return type_ == Type::kString ? kXsdString : kRdfLangString;
}

Term Value::AsTerm(std::string& scratch) const {
  if (!is_number() || !term_.value.empty()) return term_;
  if (is_exact()) {
    scratch = exact_.ToString();
  } else if (type_ == Type::kFloat) {
    // A float needs fewer digits than the double of the same value.
    scratch = FormatDouble(*ParseDouble(fmt::format("{}", static_cast<float>(real_))));
  } else {
    scratch = FormatDouble(real_);
  }
  return Term::Literal(scratch, term_.datatype);
}

TermId Value::InlineId() const {
  if (!term_.value.empty()) return {};
  if (type_ == Type::kDouble && !std::isnan(real_)) return TermId::Double(real_);
  const std::optional<int64_t> whole = type_ == Type::kInteger ? exact_.ToInteger() : std::nullopt;
  return whole && TermId::FitsInteger(*whole) ? TermId::Integer(*whole) : TermId();
}

std::optional<bool> Value::AsCondition() const {
  if (type_ == Type::kBoolean) return truth();
  if (is_text()) return !text().empty();
  if (is_exact()) return exact_ != Decimal();
  if (is_number()) return real_ != 0 && !std::isnan(real_);
  const XsdType* known = type_ == Type::kOther ? FindXsdType(term_.datatype) : nullptr;
  // An ill-typed number or boolean is false; a well-formed one is here for its size.
  if (known != nullptr && known->type <= Type::kBoolean) return IsWellFormed(term_);
  return std::nullopt;
}

bool IsWellFormed(const Term& term) {
  const XsdType* known = FindXsdType(term.datatype);
  if (known == nullptr) return true;
  return known->type <= Type::kDecimal ? IsExactForm(term.value, *known)
                                       : Value::Of(term).type() != Type::kOther;
}

}  // namespace kernelgraph::graph::sparql

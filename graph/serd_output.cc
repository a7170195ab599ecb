#include "graph/serd_output.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <array>

namespace kernelgraph::graph {
namespace {

constexpr Prefix kXsdPrefix = {"xsd", kXsdNamespace};

// Serd reads up to a NUL in some places and by the size in others, so it gets both.
class NodeText {
 public:
  SerdNode Hold(SerdType type, std::string_view text) {
    text_ = text;
    // With no flags, every literal is written as a short string with escapes.
    return {reinterpret_cast<const uint8_t*>(text_.c_str()), text_.size(), text_.size(), 0, type};
  }

  SerdNode Hold(const Term& term) {
    constexpr std::array kTypes = {SERD_URI, SERD_BLANK, SERD_LITERAL};
    return Hold(kTypes[static_cast<size_t>(term.kind)], term.value);
  }

 private:
  std::string text_;
};

size_t AppendTo(const void* bytes, size_t size, void* text) {
  static_cast<std::string*>(text)->append(static_cast<const char*>(bytes), size);
  return size;
}

bool IsDigits(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, absl::ascii_isdigit);
}

bool HasNoShortForm(const Term& term) {
  std::string_view text = term.value;
  if (term.datatype == kXsdBoolean) return text != "true" && text != "false";
  if (text.starts_with('-') || text.starts_with('+')) text.remove_prefix(1);
  if (term.datatype == kXsdInteger) return !IsDigits(text);
  const size_t point = text.find('.');
  return term.datatype == kXsdDecimal &&
         !(IsDigits(text.substr(0, point)) && IsDigits(text.substr(point + 1)));
}

bool IsNil(std::string_view iri) {
  return iri.starts_with(kRdfNamespace) && iri.substr(kRdfNamespace.size()) == "nil";
}

}  // namespace

SerdOutput::SerdOutput(Syntax syntax, std::span<const Prefix> prefixes)
    : syntax_(syntax),
      environment_(serd_env_new(nullptr), serd_env_free),
      writer_(nullptr, serd_writer_free) {
  const bool turtle = syntax == Syntax::kTurtle;
  const auto style = static_cast<SerdStyle>(turtle ? SERD_STYLE_ABBREVIATED | SERD_STYLE_CURIED : 0);
  writer_.reset(serd_writer_new(turtle ? SERD_TURTLE : SERD_NTRIPLES, style, environment_.get(), nullptr,
                                AppendTo, &text_));
  if (!turtle) return;
  for (const Prefix& prefix : prefixes) Declare(prefix);
  Declare(kXsdPrefix);
}

void SerdOutput::Declare(const Prefix& prefix) {
  NodeText name_text;
  NodeText iri_text;
  const SerdNode name = name_text.Hold(SERD_LITERAL, prefix.name);
  const SerdNode iri = iri_text.Hold(SERD_URI, prefix.iri);
  serd_writer_set_prefix(writer_.get(), &name, &iri);
}

bool SerdOutput::WouldBeMisspelled(const Statement& statement) {
  return IsNil(statement.predicate.value) || IsNil(statement.object.datatype) ||
         HasNoShortForm(statement.object);
}

void SerdOutput::Write(const Statement& statement) {
  thread_local std::array<NodeText, 5> texts;
  const Term& value = statement.object;
  const SerdNode subject = texts[0].Hold(statement.subject);
  SerdNode predicate = texts[1].Hold(statement.predicate);
  const SerdNode object = texts[2].Hold(value);
  SerdNode datatype = texts[3].Hold(SERD_URI, value.datatype);
  if (syntax_ == Syntax::kTurtle && WouldBeMisspelled(statement)) {
    if (HasNoShortForm(value))
      datatype =
          texts[3].Hold(SERD_CURIE, std::string("xsd:").append(value.datatype.substr(kXsdPrefix.iri.size())));
    if (IsNil(statement.predicate.value) || IsNil(value.datatype)) Declare({"rdf", kRdfNamespace});
    if (IsNil(statement.predicate.value)) predicate = texts[1].Hold(SERD_CURIE, "rdf:nil");
    if (IsNil(value.datatype)) datatype = texts[3].Hold(SERD_CURIE, "rdf:nil");
  }
  const SerdNode language = texts[4].Hold(SERD_LITERAL, value.language);
  serd_writer_write_statement(writer_.get(), 0, nullptr, &subject, &predicate, &object,
                              value.datatype.empty() ? nullptr : &datatype,
                              value.language.empty() ? nullptr : &language);
}

}  // namespace kernelgraph::graph

#include "graph/xml.h"

#include <algorithm>

#include "base/status.h"
#include "base/strings.h"
#include "base/text.h"

namespace kernelgraph::graph {
namespace {

bool FitsXml(std::string_view text) {
  const auto is_control = [](unsigned char c) { return c < ' ' && c != '\t' && c != '\n' && c != '\r'; };
  return std::ranges::none_of(text, is_control) && text.find("\ufffe") == std::string_view::npos &&
         text.find("\uffff") == std::string_view::npos;
}

}  // namespace

void AppendXmlText(std::string_view text, std::string& out) {
  for (const char c : text) {
    // A parser would turn a bare carriage return into a line feed.
    if (c == '<' || c == '>' || c == '&' || c == '"' || c == '\r') {
      out += fmt::format("&#{};", static_cast<int>(c));
    } else {
      out += c;
    }
  }
}

void AppendXmlAttribute(std::string_view name, std::string_view value, std::string& out) {
  if (value.empty()) return;
  AppendXmlText(value, out.append(" ").append(name).append("=\""));
  out += '"';
}

absl::Status CheckXml(const Term& term) {
  if (FitsXml(term.value) && FitsXml(term.datatype)) return absl::OkStatus();
  return InvalidArgument("XML cannot hold a character of {}: ask for another format",
                         Quoted(Printable(term.value)));
}

}  // namespace kernelgraph::graph

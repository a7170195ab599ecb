// Terms as the text of XML.
#pragma once

#include <absl/status/status.h>

#include <string>

#include "graph/term.h"

namespace kernelgraph::graph {

void AppendXmlText(std::string_view text, std::string& out);
// With a space before it; nothing if the value is empty.
void AppendXmlAttribute(std::string_view name, std::string_view value, std::string& out);

// InvalidArgument for a character that XML cannot hold.
absl::Status CheckXml(const Term& term);

}  // namespace kernelgraph::graph

#include "base/csv.h"

namespace kernelgraph {

std::string CsvField(std::string_view text) {
  const size_t start = text.find_first_not_of(' ');
  const bool is_formula = start != std::string_view::npos && text.find_first_of("=+-@\t\r", start) == start;
  std::string field = is_formula ? "'" : "";
  if (text.find_first_of(",\"\r\n") == std::string_view::npos) return field.append(text);
  for (const char c : text) field.append(c == '"' ? 2 : 1, c);
  return '"' + field + '"';
}

}  // namespace kernelgraph

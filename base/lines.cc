#include "base/lines.h"

namespace kernelgraph {

std::string_view FirstLine(std::string_view text) { return text.substr(0, text.find_first_of("\r\n")); }

std::vector<std::string_view> Lines(std::string_view text) {
  std::vector<std::string_view> lines;
  while (true) {
    text.remove_prefix(lines.emplace_back(FirstLine(text)).size());
    if (text.empty()) return lines;
    text.remove_prefix(text.starts_with("\r\n") ? 2 : 1);
  }
}

}  // namespace kernelgraph

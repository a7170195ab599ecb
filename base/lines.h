// The lines of a text, which end with LF, CRLF or CR. Returned views point into the argument.
#pragma once

#include <string_view>
#include <vector>

namespace kernelgraph {

std::string_view FirstLine(std::string_view text);

// Keeps empty lines, and so a text that ends with a line break has an empty one last.
std::vector<std::string_view> Lines(std::string_view text);

}  // namespace kernelgraph

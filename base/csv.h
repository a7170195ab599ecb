#pragma once

#include <string>
#include <string_view>

namespace kernelgraph {

// Text as a field of RFC 4180. What a spreadsheet would run as a formula gets an apostrophe before it.
std::string CsvField(std::string_view text);

}  // namespace kernelgraph

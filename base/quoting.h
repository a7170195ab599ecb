// Users' text, written so that another program takes it as text.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kernelgraph {

// As one word of a shell command that a user may copy.
std::string ShellWord(const std::string& text);

// The words of a command line, without their quotes. Nothing is expanded.
std::vector<std::string> ShellWords(std::string_view line);

// Text as a field of RFC 4180. What a spreadsheet would run as a formula gets an apostrophe before it.
std::string CsvField(std::string_view text);

}  // namespace kernelgraph

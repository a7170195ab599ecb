// The programs that a command starts, with their arguments, as far as that can be read off.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kernelgraph::cli {

// The words of one simple command. Variables in them are not expanded.
using Call = std::vector<std::string>;

// Of a shell script, without its comments and quotes.
std::vector<Call> CallsInScript(std::string_view script);

// The command itself, and those in the scripts that it has as arguments (`sh -c '...'`) or names as files.
std::vector<Call> CallsOf(const Call& command);

// Whether the word names a compiled program in which the text stands.
bool IsProgramWith(const std::string& word, std::string_view text);

}  // namespace kernelgraph::cli

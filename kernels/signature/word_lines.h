#pragma once

#include <set>
#include <string>
#include <string_view>

namespace kernelgraph::kernels {

// The numbers of a source's lines that have a word which fits the regular expression, or that use a macro or
// function which does. Comments do not count.
std::set<size_t> LinesWith(const std::string& word_pattern, std::string_view source);

}  // namespace kernelgraph::kernels

// From the symbol of a compiled function back to its name.
#pragma once

#include <map>
#include <set>
#include <string>

namespace kernelgraph::kernels {

// "ns::scale(float const*, int)" for a mangled name; any other comes back as it is.
std::string Demangled(const std::string& symbol);

// As a source spells it: "ops::scale<half, 4>", with no return type, parameters or anonymous namespace.
std::string FunctionOfSymbol(std::string symbol);

// The same for each symbol, but overloads of a name keep their parameters: "scale(float*, int)".
std::map<std::string, std::string> FunctionsOfSymbols(const std::set<std::string>& symbols);

// How many definitions it takes at least to make functions that are spelled so. Instances of templates are
// known to be of different ones only if they have different numbers of parameters.
size_t FewestDefinitionsOf(const std::set<std::string>& functions);

}  // namespace kernelgraph::kernels

#include "kernels/signature/symbol.h"

#include <cxxabi.h>
#include <re2/re2.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

namespace kernelgraph::kernels {
namespace {

// The place of the last `wanted` that no brackets enclose, or npos. Within parentheses, < and > may be
// operators.
size_t LastOutsideBrackets(std::string_view text, char wanted) {
  int round = 0;
  int angle = 0;
  for (size_t place = text.size(); place-- > 0;) {
    const char each = text[place];
    round += static_cast<int>(each == ')') - static_cast<int>(each == '(');
    if (round == 0) angle += static_cast<int>(each == '>') - static_cast<int>(each == '<');
    if (each == wanted && round == 0 && angle == 0) return place;
  }
  return std::string_view::npos;
}

std::string WithoutParameters(const std::string& function) {
  return function.substr(0, LastOutsideBrackets(function, '('));
}

std::string WithoutTemplateArguments(const std::string& function) {
  return function.substr(0, function.find_first_of("<("));
}

// Within its brackets.
int CountItems(std::string_view list) {
  if (list.size() <= 2) return 0;
  list = list.substr(1, list.size() - 2);
  int count = 1;
  for (size_t comma = 0; (comma = LastOutsideBrackets(list, ',')) != std::string_view::npos; ++count)
    list = list.substr(0, comma);
  return count;
}

std::string FunctionWithParameters(std::string symbol) {
  // With separate compilation, nvcc puts its file's name before the symbol of a static function.
  static const RE2 file_prefix(R"(^__nv_static_\d+_\w*?_(_Z))");
  static const RE2 unwritten(R"(\(anonymous namespace\)::|\b_INTERNAL_\w+::|\[abi:\w+\]| \[clone [^\]]*\])");
  static const RE2 number_suffix(R"(\b(\d+)(?:ul{0,2}|ll?)\b)");
  static const RE2 half(R"(\b__half\b)");
  static const RE2 closing_space(" >");
  RE2::Replace(&symbol, file_prefix, R"(\1)");
  std::string name = Demangled(symbol);
  if (name == symbol) return name;
  RE2::GlobalReplace(&name, unwritten, "");
  // A template's name comes after its return type.
  name.erase(0, LastOutsideBrackets(WithoutParameters(name), ' ') + 1);
  RE2::GlobalReplace(&name, number_suffix, R"(\1)");
  RE2::GlobalReplace(&name, half, "half");
  RE2::GlobalReplace(&name, closing_space, ">");
  return name;
}

}  // namespace

std::string Demangled(const std::string& symbol) {
  if (!symbol.starts_with("_Z")) return symbol;
  const std::unique_ptr<char, decltype(&std::free)> name(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), &std::free);
  return name != nullptr ? name.get() : symbol;
}

std::string FunctionOfSymbol(std::string symbol) {
  return WithoutParameters(FunctionWithParameters(std::move(symbol)));
}

std::map<std::string, std::string> FunctionsOfSymbols(const std::set<std::string>& symbols) {
  std::map<std::string, std::string> functions;
  std::map<std::string, std::set<std::string>> namesakes;
  for (const std::string& symbol : symbols) {
    const std::string& function = functions[symbol] = FunctionWithParameters(symbol);
    namesakes[WithoutTemplateArguments(function)].insert(function);
  }
  std::erase_if(namesakes, [](const auto& each) { return FewestDefinitionsOf(each.second) < 2; });
  for (auto& [symbol, function] : functions) {
    if (!namesakes.contains(WithoutTemplateArguments(function))) function = WithoutParameters(function);
  }
  return functions;
}

size_t FewestDefinitionsOf(const std::set<std::string>& functions) {
  // By name, and by whether they are of a template.
  std::map<std::pair<std::string, bool>, std::set<std::string>> overloads;
  for (const std::string& function : functions) {
    const std::string name = WithoutParameters(function);
    const bool is_instance = name.ends_with('>');
    std::set<std::string>& known = overloads[{WithoutTemplateArguments(name), is_instance}];
    const std::string list = function.substr(name.size());
    if (list.empty()) continue;
    // A variadic template has one more parameter for each further argument.
    const std::string arguments = name.substr(WithoutTemplateArguments(name).size());
    known.insert(is_instance ? std::to_string(CountItems(list) - CountItems(arguments)) : list);
  }
  size_t count = 0;
  for (const auto& [name, known] : overloads) count += std::max<size_t>(known.size(), 1);
  return count;
}

}  // namespace kernelgraph::kernels

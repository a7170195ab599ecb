#include "kernels/signature/definitions.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <span>
#include <utility>

#include "base/strings.h"
#include "kernels/signature/tokens.h"

namespace kernelgraph::kernels {
namespace {

using WordSpan = std::span<const std::string>;

SignatureParameter ParseParameter(WordSpan words) {
  words = WordSpan(words.begin(), std::ranges::find(words, "="));
  const bool is_array = std::ranges::count(words, "[") > 0;
  words = WordSpan(words.begin(), std::ranges::find(words, "["));
  SignatureParameter parameter{.type = ParameterType::Parse(Join(words, " "))};
  if (words.empty() || !IsIdentifier(words.back())) return parameter;
  // The last word is a name, unless the type needs it: `unsigned int`, `const real`.
  const bool is_type_word = parameter.type.element() && ParseElementType(words.back());
  const ParameterType rest =
      ParameterType::Parse(Join(words.first(words.size() - 1), " ") + (is_array ? "*" : ""));
  if (is_type_word || rest.base.empty() || words.back().starts_with("__restrict")) return parameter;
  return {.name = words.back(), .type = rest};
}

Signature ParseParameters(WordSpan words) {
  Signature signature;
  if (words.empty() || (words.size() == 1 && words[0] == "void")) return signature;
  size_t first = 0;
  int depth = 0;
  for (size_t i = 0; i < words.size(); ++i) {
    if (words[i] == "(" || words[i] == "<") ++depth;
    if (words[i] == ")" || words[i] == ">") --depth;
    if (words[i] != "," || depth > 0) continue;
    signature.push_back(ParseParameter(words.subspan(first, i - first)));
    first = i + 1;
  }
  signature.push_back(ParseParameter(words.subspan(first)));
  return signature;
}

// Of a specialization, whose `>` is at `close`.
const std::string& BeforeTemplateArguments(const std::vector<std::string>& code, size_t close) {
  constexpr size_t kMaxArgumentTokens = 256;
  int depth = 0;
  for (size_t i = close; i > 0 && close - i < kMaxArgumentTokens; --i) {
    if (code[i] == ">") ++depth;
    if (code[i] == "<" && --depth == 0) return code[i - 1];
  }
  return code[close];
}

bool MarksKernel(const std::vector<std::string>& code, size_t at) {
  // By itself, OpenCL's `kernel` is as often a variable.
  return code[at] == "__global__" || code[at] == "__kernel" ||
         (code[at] == "kernel" && at + 1 < code.size() && code[at + 1] == "void");
}

bool IsName(const std::string& token) {
  return token[0] == '$' || !absl::ascii_isascii(token[0]) || IsIdentifier(token.substr(0, 1));
}

// Reads from a mark to the end of its declaration. Gives the name if a body follows.
std::string DefinedAfter(const std::vector<std::string>& code, size_t& at) {
  std::string name;
  std::string last_word;
  int template_depth = 0;
  bool is_past_parameters = false;
  for (; at < code.size() && code[at] != ";" && code[at] != "{"; ++at) {
    const std::string& token = code[at];
    is_past_parameters |= token == "requires" || token == "noexcept";
    if (token == "(") {
      if (template_depth == 0 && !is_past_parameters) name = last_word;
      at = ClosingBracket(code, at);
    } else if (token == "<" || token == ">") {
      template_depth = std::max(template_depth + (token == "<" ? 1 : -1), 0);
    } else if (template_depth == 0 && IsName(token)) {
      last_word = token;
    }
  }
  if (at >= code.size() || code[at] == ";") return "";
  return name.empty() ? last_word : name;
}

// The branches of the #ifs around a place, and what they define.
class Branches {
 public:
  void Pass(const std::vector<std::string>& condition) {
    if (!condition[0].starts_with("if") && open_.size() > 1) Close();
    if (condition[0] != "endif") open_.push_back({.is_dead = condition.size() == 2 && condition[1] == "0"});
  }
  void Define(const std::string& name) { ++open_.back().own[name]; }

  std::map<std::string, size_t> MostTogether() && {
    while (open_.size() > 1) Close();
    return open_.back().Total();
  }

 private:
  struct Branch {
    std::map<std::string, size_t> Total() {
      for (const auto& [name, count] : own) within[name] += count;
      return std::move(within);
    }

    bool is_dead = false;
    std::map<std::string, size_t> own;
    // Of the fullest branch in it, since any two may exclude each other.
    std::map<std::string, size_t> within;
  };

  void Close() {
    Branch closed = std::move(open_.back());
    open_.pop_back();
    if (closed.is_dead) return;
    std::map<std::string, size_t> total = closed.Total();
    std::map<std::string, size_t>& most = open_.back().within;
    // So that deep nesting takes no quadratic time.
    if (total.size() > most.size()) total.swap(most);
    for (const auto& [name, count] : total) most[name] = std::max(most[name], count);
  }

  std::vector<Branch> open_ = {Branch()};
};

}  // namespace

std::vector<Definition> FindDefinitions(std::string_view source) {
  const std::vector<std::string> code = WithoutAttributes(Tokenize(source).code);
  std::vector<Definition> definitions;
  bool is_kernel = false;
  bool is_template = false;
  for (size_t i = 1; i < code.size(); ++i) {
    const std::string& word = code[i - 1];
    if (word == ";" || word == "{" || word == "}") is_kernel = is_template = false;
    is_template |= word == "template";
    if (word == "__global__" || word == "__kernel" || word == "kernel") is_kernel = true;
    if (code[i] != "(") continue;
    const std::string& name = word == ">" ? BeforeTemplateArguments(code, i - 1) : word;
    if (!IsIdentifier(name)) continue;
    const size_t open = std::exchange(i, ClosingBracket(code, i));
    const bool has_body = i + 1 < code.size() && (code[i + 1] == "{" || code[i + 1] == "noexcept");
    if (!has_body || word == "if" || word == "for" || word == "while" || word == "switch") continue;
    definitions.push_back(
        {name, ParseParameters(WordSpan(code).subspan(open + 1, i - open - 1)), is_kernel, is_template});
  }
  return definitions;
}

std::string_view Unqualified(std::string_view name) {
  name = Trim(name.substr(0, name.find_first_of("<(")));
  return name.substr(name.rfind(':') + 1);
}

std::set<std::string> KernelNamesIn(std::string_view source) {
  std::set<std::string> names;
  const Tokens tokens = Tokenize(source);
  const std::vector<std::string> code = WithoutAttributes(tokens.code);
  for (size_t at = 0; at < code.size(); ++at) {
    if (MarksKernel(code, at)) names.insert(DefinedAfter(code, at));
  }
  for (const std::vector<std::string>& macro : tokens.macros) {
    for (size_t at = 1; at < macro.size(); ++at) {
      if (MarksKernel(macro, at)) names.insert(macro[0]);
    }
  }
  names.erase("");
  return names;
}

std::map<std::string, size_t> OverloadedKernelsIn(std::string_view source) {
  if (source.find("__global__") == source.rfind("__global__")) return {};
  const Tokens tokens = Tokenize(source);
  const std::vector<std::string>& code = tokens.code;
  Branches branches;
  auto condition = tokens.conditions.begin();
  for (size_t at = 0; at < code.size(); ++at) {
    for (; condition != tokens.conditions.end() && condition->first <= at; ++condition)
      branches.Pass(condition->second);
    if (code[at] != "__global__") continue;
    std::vector<std::string> head = {code[at]};
    while (at + 1 < code.size() && code[at] != "{" && code[at] != ";") head.push_back(code[++at]);
    size_t start = 0;
    branches.Define(DefinedAfter(WithoutAttributes(head), start));
  }
  std::map<std::string, size_t> counts = std::move(branches).MostTogether();
  std::erase_if(counts, [](const auto& each) { return each.first.empty() || each.second < 2; });
  return counts;
}

bool ReadsElementsOf(std::string_view pointer, std::string_view source) {
  const std::vector<std::string> code = Tokenize(source).code;
  for (size_t i = 1; i + 1 < code.size(); ++i) {
    if (code[i] != pointer || code[i + 1] != "[" || code[i - 1] == "&") continue;
    const size_t next = ClosingBracket(code, i + 1) + 1;
    if (next + 1 < code.size() && (code[next] != "=" || code[next + 1] == "=")) return true;
  }
  return false;
}

}  // namespace kernelgraph::kernels

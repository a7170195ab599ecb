#include "kernels/signature/kernel_names.h"

#include <absl/strings/ascii.h>

#include <algorithm>

#include "kernels/signature/tokens.h"

namespace kernelgraph::kernels {
namespace {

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

}  // namespace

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

}  // namespace kernelgraph::kernels

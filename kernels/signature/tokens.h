// Just enough of the C family's lexical rules to find declarations and includes. Nothing is
// expanded: whatever a compiler can tell is asked of the compiler.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kernelgraph::kernels {

struct Include {
  std::string path;
  bool quoted = false;          // "path" and not <path>
  size_t offset = 0;            // of the directive
  bool is_conditional = false;  // under an #if other than the include guard, or only asked about
};

struct Tokens {
  // Words, literals and single characters, without comments and preprocessor lines.
  std::vector<std::string> code;
  // What follows each #define, from the macro's name on.
  std::vector<std::vector<std::string>> macros;
  // The words of each line that starts, continues or ends an #if, with the place in `code` that follows it.
  std::vector<std::pair<size_t, std::vector<std::string>>> conditions;
};

Tokens Tokenize(std::string_view source);

// The words after the `#` of each preprocessor line. Both are of every branch of an #if.
std::vector<std::vector<std::string>> DirectivesIn(std::string_view source);
std::vector<Include> IncludesIn(std::string_view source);

// Drops `__attribute__((...))`, `__launch_bounds__(...)`, `[[...]]` and their like.
std::vector<std::string> WithoutAttributes(const std::vector<std::string>& code);

// The index of the bracket that closes the one at `open`, or the size of `code`.
size_t ClosingBracket(const std::vector<std::string>& code, size_t open);

bool IsIdentifier(std::string_view text);

}  // namespace kernelgraph::kernels

// XPath's regular expressions, run by RE2 in time linear in the text.
#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "graph/sparql/budget.h"

namespace re2 {
class RE2;
}

namespace kernelgraph::graph::sparql {

class Regex {
 public:
  // `flags` are of `smixq`. InvalidArgument if either is not valid. Unimplemented for what XPath has
  // and RE2 lacks: back-references, subtraction of classes, Unicode blocks and very large patterns.
  static absl::StatusOr<Regex> Compile(std::string_view pattern, std::string_view flags);

  // A match cannot be interrupted, and at worst takes a step for each byte and instruction. This pays for
  // that, and ends the query if it could take more than seconds.
  bool Charge(std::string_view text, Budget& budget) const;

  // Whether any part of `text` matches.
  bool Matches(std::string_view text) const;

  // None if the replacement is malformed, the pattern matches the empty string, or the budget is spent.
  std::optional<std::string> Replace(std::string_view text, std::string_view replacement,
                                     Budget& budget) const;

 private:
  std::shared_ptr<const re2::RE2> program_;
  bool quoted_ = false;
};

}  // namespace kernelgraph::graph::sparql

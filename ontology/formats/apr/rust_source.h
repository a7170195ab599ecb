// What a Rust source shows of a kernel's safety.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>

namespace kernelgraph::ontology {

// Absent means not known.
struct RustSafety {
  std::optional<bool> unsafe_free;     // no `unsafe`
  std::optional<bool> bounds_checked;  // no `get_unchecked`
  std::string hint;                    // why not, if one is absent
};

// Looks at the body of `mod MODULE { ... }` and the source's macros that it uses, comments and strings aside.
// A source without one is taken for the module itself if it defines one of `functions`.
RustSafety ScanRustModule(std::string_view source, std::string_view module,
                          const std::set<std::string>& functions);

}  // namespace kernelgraph::ontology

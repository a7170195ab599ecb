// How a token's secret is spelled: "kg_" and 32 hex digits. A scanner can find one that has leaked, and it is
// too long to guess, so a plain digest is enough to store it by.
#pragma once

#include <string>
#include <string_view>

namespace kernelgraph {

std::string NewSecret();
bool IsSecret(std::string_view text);
bool ContainsSecret(std::string_view text);

}  // namespace kernelgraph

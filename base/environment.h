#pragma once

#include <cstdlib>
#include <string>

namespace kernelgraph {

// Empty if it is not set.
inline std::string EnvironmentVariable(const char* name) {
  const char* const value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace kernelgraph

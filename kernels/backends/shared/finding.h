// What a probe, or a sanitizer, can hold against a kernel.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

namespace kernelgraph::kernels {

enum class FindingKind : uint8_t {
  kMismatch,
  kUnwritten,
  kOutOfBounds,
  kInputModified,
  kUnstable,
  kCrash,
  kTimeout,
  kSignature,
  kCompileError,
  kVacuous,
  kRace,
  kUninitialized,
  kSideEffect,  // on the caller's thread, or on a workspace that is to be kept
  kUntried,     // something that the manifest declares
};

constexpr std::string_view NameOf(FindingKind kind) {
  constexpr std::array kNames = {"mismatch", "unwritten",     "out-of-bounds", "input-modified", "unstable",
                                 "crash",    "timeout",       "signature",     "compile-error",  "vacuous",
                                 "race",     "uninitialized", "side-effect",   "untried"};
  return kNames[static_cast<size_t>(kind)];
}

constexpr std::optional<FindingKind> ParseFindingKind(std::string_view name) {
  for (uint8_t kind = 0; kind <= static_cast<uint8_t>(FindingKind::kUntried); ++kind) {
    if (NameOf(static_cast<FindingKind>(kind)) == name) return static_cast<FindingKind>(kind);
  }
  return std::nullopt;
}

// Whether the finding of this name is against the kernel. The others are against its probe: they are no
// failure, and no pass.
constexpr bool IsFault(std::string_view name) {
  return name != NameOf(FindingKind::kVacuous) && name != NameOf(FindingKind::kUntried);
}

struct Finding {
  FindingKind kind = FindingKind::kMismatch;
  std::string message;  // may have several lines, and holds text of the user's
  // Both are empty for a finding that no single case shows.
  std::string case_text;  // "rows=1 cols=33, large values in x"
  std::string replay;     // for ProbeOptions::replay
};

}  // namespace kernelgraph::kernels

#include "fuzz/fuzzer.h"

#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "base/status.h"
#include "base/text.h"

namespace kernelgraph::fuzz {

void Require(bool holds, std::string_view property, std::string_view detail) {
  if (holds) return;
  fmt::print(stderr, "it does not hold that {}: {}\n", property, Printable(detail));
  std::abort();
}

void RequirePlace(const Problem& problem, std::string_view bytes) {
  const auto breaks = std::ranges::count_if(bytes, [](char byte) { return byte == '\n' || byte == '\r'; });
  const auto [line, column] = problem.position;
  // A column may count the bytes of UTF-8, which has up to three for the two of UTF-16.
  const bool is_inside =
      line >= 1 && line <= breaks + 1 && column >= 1 && column <= 2 * std::ssize(bytes) + 1;
  Require(is_inside && !problem.message.empty(), "an error has a cause and a place", problem.ToString());
}

void RequirePlace(const absl::Status& status, std::string_view file, std::string_view bytes) {
  if (status.ok()) return;
  const Problem problem = Problem::From(status, file);
  Require(problem.ToString() == MessageOf(status), "an error starts with its place", MessageOf(status));
  RequirePlace(problem, bytes);
}

Files FilesIn(std::string_view input) {
  constexpr std::string_view kOpen = "-- ";
  constexpr std::string_view kClose = " --\n";
  Files files;
  std::string* content = nullptr;
  while (!input.empty()) {
    const std::string_view line = input.substr(0, std::min(input.find('\n'), input.size() - 1) + 1);
    input.remove_prefix(line.size());
    if (line.size() > kOpen.size() + kClose.size() && line.starts_with(kOpen) && line.ends_with(kClose)) {
      // The line break before a name is not content, so that a file can end without one.
      if (content != nullptr && content->ends_with('\n')) content->pop_back();
      content = &files[std::string(line.substr(kOpen.size(), line.size() - kOpen.size() - kClose.size()))];
    } else if (content != nullptr) {
      content->append(line);
    }
  }
  return files;
}

}  // namespace kernelgraph::fuzz

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  kernelgraph::fuzz::Fuzz({reinterpret_cast<const char*>(bytes), size});
  return 0;
}

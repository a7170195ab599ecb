// Stands in for libFuzzer in an ordinary build: `FUZZER FILE...` runs each file once.
#include <span>

#include "base/files.h"
#include "base/status.h"
#include "fuzz/fuzzer.h"

int main(int argc, char** argv) {
  using kernelgraph::fuzz::Require;
  Require(argc > 1, "there are files to replay");
  for (const char* const path : std::span(argv + 1, argc - 1)) {
    fmt::print(stderr, "Running: {}\n", path);
    const absl::StatusOr<std::string> input = kernelgraph::ReadFile(path, size_t{1} << 20);
    Require(input.ok(), "the file can be read", kernelgraph::MessageOf(input.status()));
    kernelgraph::fuzz::Fuzz(*input);
  }
}

// A build's compile_commands.json.
#pragma once

#include <absl/status/statusor.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace kernelgraph::kernels {

// All paths that it is given are absolute and normal.
class CompileCommands {
 public:
  // The nearest in or above `folder`, or in a `build*` folder of one of those. It stops at a checkout's root.
  static std::optional<std::filesystem::path> Find(const std::filesystem::path& folder);

  static absl::StatusOr<CompileCommands> Read(const std::filesystem::path& file);

  // The options that decide what a source's kernels compute, for a manifest beside it. A source that has no
  // command, such as a header, gets those of the nearest one in its language.
  absl::StatusOr<std::vector<std::string>> OptionsFor(const std::filesystem::path& source) const;

 private:
  struct Command {
    std::filesystem::path folder;
    std::filesystem::path source;
    std::vector<std::string> words;
  };

  std::filesystem::path file_;
  std::vector<Command> commands_;
};

}  // namespace kernelgraph::kernels

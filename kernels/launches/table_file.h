// Our side of observers/launch_table.h.
#pragma once

#include <absl/status/status.h>

#include <filesystem>
#include <map>
#include <set>
#include <string>

namespace kernelgraph::kernels {

struct TableContents {
  std::map<std::pair<std::string, std::string>, uint64_t> counts;  // by symbol and device
  std::set<std::string> gaps;                                      // why launches may have gone unseen
  bool has_observed_process = false;
  std::set<std::filesystem::path> programs;  // that those processes had loaded, with their libraries
};

// Makes an empty one.
absl::Status MakeTable(const std::filesystem::path& path, size_t bytes);

// Does nothing if there is no such table.
void NoteGap(const std::filesystem::path& path, std::string_view reason);

// A table that is lost, full or damaged has a gap.
TableContents ReadTable(const std::filesystem::path& path);

}  // namespace kernelgraph::kernels

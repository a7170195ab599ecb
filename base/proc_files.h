// What /proc tells of running processes.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace kernelgraph {

// Of this process. It is quick enough to call ten times a second, and may miss one that is just starting.
std::vector<std::filesystem::path> FoldersOfDescendants();

// Such a file has no size. Its text is empty once its process has ended.
std::string TextOfProcFile(const std::filesystem::path& path);
// Of a process's `cmdline` or `environ`.
std::vector<std::string> WordsOfProcFile(const std::filesystem::path& path);

}  // namespace kernelgraph

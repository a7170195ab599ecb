#include "base/proc_files.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>

#include "base/strings.h"

namespace kernelgraph {

std::string TextOfProcFile(const std::filesystem::path& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return "";
  std::string text;
  std::array<char, 8192> buffer{};
  for (ssize_t got = 0; (got = read(file, buffer.data(), buffer.size())) > 0;)
    text.append(buffer.data(), got);
  close(file);
  return text;
}

std::vector<std::string> WordsOfProcFile(const std::filesystem::path& path) {
  const std::string text = TextOfProcFile(path);
  const std::vector<std::string_view> words = Split(text, '\0');
  if (words.empty()) return {};
  return {words.begin(), words.end() - 1};
}

std::vector<std::filesystem::path> FoldersOfDescendants() {
  std::vector<std::filesystem::path> found = {"/proc/self"};
  for (size_t next = 0; next < found.size(); ++next) {
    std::error_code error;
    for (std::filesystem::directory_iterator task(found[next] / "task", error), end; !error && task != end;
         task.increment(error)) {
      for (const std::string& id : Words(TextOfProcFile(task->path() / "children")))
        found.emplace_back("/proc/" + id);
    }
  }
  found.erase(found.begin());
  return found;
}

}  // namespace kernelgraph

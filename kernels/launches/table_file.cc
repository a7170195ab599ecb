#include "kernels/launches/table_file.h"

#include "base/strings.h"
#include "observers/launch_table.h"

namespace kernelgraph::kernels {

using observers::LaunchTable;

absl::Status MakeTable(const std::filesystem::path& path, size_t bytes) {
  const int file = open(path.c_str(), O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
  const int error = file < 0 ? errno : posix_fallocate(file, 0, static_cast<off_t>(bytes));
  if (file >= 0) close(file);
  return absl::ErrnoToStatus(error, path.string());
}

void NoteGap(const std::filesystem::path& path, std::string_view reason) {
  LaunchTable table;
  table.Open(path.c_str());
  table.NoteGap(reason);
  table.Close();
}

TableContents ReadTable(const std::filesystem::path& path) {
  LaunchTable table;
  if (!table.Open(path.c_str())) return {.gaps = {"the command removed the file that counts its launches"}};
  TableContents contents;
  const bool is_sound = table.ForEach([&](const LaunchTable::Key& key, uint64_t count) {
    if (key.kind == LaunchTable::Kind::kLaunch)
      contents.counts[{std::string(key.text), std::string(Trim(key.device))}] += count;
    if (key.kind == LaunchTable::Kind::kGap) contents.gaps.emplace(key.text);
    if (key.kind == LaunchTable::Kind::kStart) contents.has_observed_process = true;
    if (key.kind == LaunchTable::Kind::kProgram) contents.programs.emplace(key.text);
  });
  if (table.is_full())
    contents.gaps.emplace("the command launched more different kernels than can be counted");
  table.Close();
  if (!is_sound) return {.gaps = {"a process overwrote the counts of its launches"}};
  return contents;
}

}  // namespace kernelgraph::kernels

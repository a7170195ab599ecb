#pragma once

#include <absl/time/time.h>

#include <algorithm>
#include <filesystem>

namespace kernelgraph {

// All are in the infinite past for a file that is absent.
struct FileTimes {
  absl::Time written = absl::InfinitePast();  // an archive or a copy may keep this
  absl::Time touched = absl::InfinitePast();  // on this disk, in any way
  absl::Time created = absl::InfinitePast();  // on this disk; `touched` if that does not record it

  // When it was written here or brought here.
  absl::Time made() const { return std::max(written, created); }
};

FileTimes TimesOfFile(const std::filesystem::path& path);

// When it was written. A time that is still to come is from another clock, and counts as long ago, since
// nothing that is made from the file would ever catch up with it.
absl::Time TimeOfEdit(const std::filesystem::path& path);

}  // namespace kernelgraph

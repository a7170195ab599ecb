// Counts what happens to some files while a command runs, which their state afterwards does not show.
#pragma once

#include <filesystem>
#include <map>
#include <span>

namespace kernelgraph::cli {

// If the system has no more watches to give, it counts nothing.
class WriteWatch {
 public:
  struct Counts {
    int versions = 0;  // how often it was written and closed, or renamed to or from its path
    int creations = 0;
    int removals = 0;
    bool is_being_written = false;
  };

  // Their folders have to exist.
  explicit WriteWatch(std::span<const std::filesystem::path> files);
  WriteWatch(const WriteWatch&) = delete;
  ~WriteWatch();

  // Has to be called now and then, since the system keeps only so many events.
  void Drain();
  // It is readable when Drain() has something to do.
  int descriptor() const { return descriptor_; }
  // As of the last Drain().
  const std::map<std::filesystem::path, Counts>& counts() const { return counts_; }

 private:
  int descriptor_;
  std::map<int, std::filesystem::path> folders_;  // by watch
  std::map<std::filesystem::path, Counts> counts_;
};

}  // namespace kernelgraph::cli

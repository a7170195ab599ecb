// A path to which any number of programs can write their results, one after the other, and none is lost.
//
// A runner is told one path, but a script or CTest may start it many times, and --gtest_repeat writes it anew
// after each round. In a file, each would replace the last. So this is a named pipe.
#pragma once

#include <absl/status/statusor.h>

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace kernelgraph::cli {

// Cuts before each `start` that follows an `end`, and sorts out the documents of writers that took turns.
std::vector<std::string> SplitDocuments(std::string_view bytes, std::string_view start, std::string_view end);

class Inbox {
 public:
  static absl::StatusOr<std::unique_ptr<Inbox>> Create(const std::filesystem::path& path);
  Inbox(const Inbox&) = delete;
  ~Inbox();

  const std::filesystem::path& path() const { return path_; }

  // Has to be called now and then, since writers wait while the pipe is full.
  void Drain();
  int64_t size_bytes() const { return std::ssize(bytes_); }
  // What was written, by SplitDocuments(). It is an error if that was more than a run can hold.
  absl::StatusOr<std::vector<std::string>> Documents(std::string_view start, std::string_view end);

 private:
  Inbox(std::filesystem::path path, int descriptor) : path_(std::move(path)), descriptor_(descriptor) {}

  std::filesystem::path path_;
  int descriptor_;
  std::string bytes_;
};

}  // namespace kernelgraph::cli

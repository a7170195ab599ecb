// Between bytes and text: files as people save them, and text that is safe to show.
#pragma once

#include <absl/status/statusor.h>

#include <string>
#include <string_view>

namespace kernelgraph {

// A file's bytes as UTF-8 without a byte order mark. UTF-16 and UTF-32 are known by their marks.
// `file` is for the error, which gives the place of the first byte that is not text.
absl::StatusOr<std::string> DecodeText(std::string_view file, std::string_view bytes);

// With a line feed for each CRLF and each lone carriage return.
std::string WithLineFeeds(std::string_view text);

bool IsUtf8(std::string_view bytes);

// Valid UTF-8 on one line that cannot steer a terminal: controls, direction overrides and stray
// bytes become escapes such as `\x1b`.
std::string Printable(std::string_view text);

// How many terminal columns printable text takes.
size_t DisplayWidth(std::string_view text);

}  // namespace kernelgraph

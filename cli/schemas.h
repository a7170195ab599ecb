// The JSON Schemas of schemas/, as compiled into the binary.
#pragma once

#include <algorithm>
#include <span>
#include <string>

#include "base/embedded_file.h"

namespace kernelgraph::cli {

std::span<const EmbeddedFile> SchemaFiles();

// `format` is "settings" or "probe".
inline std::string_view SchemaOf(const std::string& format) {
  const auto is_it = [&](const EmbeddedFile& file) {
    return file.name.ends_with("/" + format + ".schema.json");
  };
  return std::ranges::find_if(SchemaFiles(), is_it)->bytes;
}

}  // namespace kernelgraph::cli

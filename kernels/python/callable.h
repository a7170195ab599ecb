// A function in Python, as a manifest names it.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "base/json_writer.h"

namespace kernelgraph::kernels {

// Paths are from the manifest's folder.
struct PythonCallable {
  // One of these two is empty.
  std::string file;
  std::string module;
  std::string name;                  // "rms_norm", "RmsNorm.apply"
  std::vector<std::string> imports;  // modules or files to import first
  // Where its modules are: folders to search before Python's own, and after them.
  std::vector<std::string> first_folders;
  std::vector<std::string> last_folders;

  // As a manifest spells it.
  std::string ToString() const { return file + module + ':' + name; }

  void WriteTo(JsonWriter& json) const {
    json.BeginObject().Key("file").String(file).Key("module").String(module).Key("name").String(name);
    json.Key("imports").Strings(imports).Key("first_folders").Strings(first_folders);
    json.Key("last_folders").Strings(last_folders).EndObject();
  }
};

// How a parameter gets to a Python function, or from it.
enum class Passing : uint8_t {
  kArgument,
  kReturned,
  kUpstream,  // the gradient of something returned, with which the backward pass starts
  kGradient,  // of an argument, with which it ends
};

constexpr std::string_view NameOf(Passing passing) {
  constexpr std::array kNames = {"argument", "returned", "upstream", "gradient"};
  return kNames[static_cast<size_t>(passing)];
}

}  // namespace kernelgraph::kernels

// What a draft needs to know of a kernel, in the words of a manifest.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "kernels/signature/signature.h"

namespace kernelgraph::kernels {

struct SourceRecord {
  struct Field {
    std::string name;
    std::string type;
    size_t count = 0;         // 0 unless it is an array
    bool is_pointer = false;  // which a record can only hold as a number
  };

  std::string name;
  std::vector<Field> fields;
  bool is_packed = false;
};

struct SourceParameter {
  std::string name;
  ParameterType type;
  bool is_known = false;       // else `type` is as the source has it, and no manifest would take it
  size_t alignment_bytes = 0;  // where what it points to asks for more than its record would
};

struct SourceKernel {
  std::string name;
  std::filesystem::path file;  // that defines it
  std::filesystem::path unit;  // that has to be compiled for it
  // Its qualified name, or the instances of a template. Empty for a template of which none was seen.
  std::vector<std::string> entries;
  std::vector<SourceParameter> parameters;  // of the first of those
  std::vector<SourceRecord> records;        // each after those that it holds
};

}  // namespace kernelgraph::kernels

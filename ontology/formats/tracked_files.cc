#include "ontology/formats/tracked_files.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/strings.h"

namespace kernelgraph::ontology {
namespace {

// FNV-1a, since every client has to agree.
size_t PartOfPath(std::string_view path, size_t parts) {
  uint32_t hash = 2'166'136'261;
  for (const char byte : path) hash = (hash ^ static_cast<uint8_t>(byte)) * 16'777'619;
  return (hash >> 16) % parts;
}

// Each of the two ends with a NUL.
void AppendPair(std::string_view first, std::string_view second, std::string& bytes) {
  bytes.append(first).append(1, '\0').append(second).append(1, '\0');
}

std::vector<std::pair<std::string_view, std::string_view>> SortedPairsIn(std::string_view bytes) {
  const std::vector<std::string_view> fields = Split(bytes, '\0');
  std::vector<std::pair<std::string_view, std::string_view>> pairs;
  for (size_t i = 1; i < fields.size(); i += 2) pairs.emplace_back(fields[i - 1], fields[i]);
  std::ranges::sort(pairs);
  return pairs;
}

}  // namespace

Document DocumentOfTrackedFiles(std::span<const TrackedFile> files,
                                std::span<const KernelFunction> functions) {
  Document document{std::string(kTrackedFilesName)};
  for (const auto& [file, name, backend, overloads] : functions) AppendPair(file, name, document.bytes);
  std::array<std::string, 64> parts;
  for (const auto& [path, id] : files) AppendPair(path, id, parts[PartOfPath(path, parts.size())]);
  for (size_t i = 0; i < parts.size(); ++i) {
    if (!parts[i].empty())
      document.dependencies[fmt::format("{}/{}", document.name, i)] = std::move(parts[i]);
  }
  return document;
}

std::vector<KernelFunction> KernelFunctionsIn(const Document& document) {
  std::vector<KernelFunction> functions;
  for (const auto& [file, name] : SortedPairsIn(document.bytes))
    functions.push_back({std::string(file), std::string(name)});
  return functions;
}

void AddChangedPaths(std::string_view before, std::string_view after, std::vector<std::string>& paths) {
  std::vector<std::pair<std::string_view, std::string_view>> changed;
  std::ranges::set_symmetric_difference(SortedPairsIn(before), SortedPairsIn(after),
                                        std::back_inserter(changed));
  for (const auto& [path, id] : changed) {
    if (paths.empty() || paths.back() != path) paths.emplace_back(path);
  }
}

}  // namespace kernelgraph::ontology

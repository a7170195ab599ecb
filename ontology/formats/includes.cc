#include "ontology/formats/includes.h"

#include <algorithm>
#include <optional>

#include "base/files.h"
#include "base/string_map.h"
#include "base/strings.h"
#include "kernels/manifest/file_set.h"
#include "kernels/python/source.h"
#include "kernels/signature/tokens.h"
#include "ontology/formats/document.h"

namespace kernelgraph::ontology {
namespace {

std::vector<kernels::Include> FilesImportedBy(const std::string& source, bool loads_by_name) {
  std::vector<kernels::Include> names;
  std::vector<std::string> modules = kernels::ImportsIn(source);
  if (loads_by_name) {
    for (std::string& word : kernels::QuotedWordsIn(source))
      word.ends_with(".py") ? names.push_back({std::move(word)}) : modules.push_back(std::move(word));
  }
  for (const std::string& module : modules) {
    for (std::string& path : kernels::FilesOfModule(module)) names.push_back({std::move(path)});
  }
  return names;
}

// A bare name such as config.h may be that of a file which the build generates.
bool IsCertain(const std::string& from, const kernels::Include& name, const std::set<std::string>& found) {
  if (name.is_conditional || found.size() != 1) return false;
  const std::string& path = *found.begin();
  return name.path.find('/') != std::string::npos || (name.quoted && path == Beside(from, name.path)) ||
         ("/" + path).ends_with("/include/" + name.path);
}

class IncludeFollower {
 public:
  IncludeFollower(const SourceFiles& sources, const IncludeSearch& search)
      : sources_(sources), search_(search) {}

  IncludeGraph Run() && {
    for (const auto& [path, bytes] : sources_) Visit(path, bytes);
    while (!unread_.empty()) {
      const std::string path = std::move(unread_.back());
      unread_.pop_back();
      Visit(path, ReadFile(search_.root / path, kMaxDocumentBytes).value_or(""));
    }
    std::erase_if(graph_.files, [&](const auto& file) {
      return file.second.includes.empty() && sources_.contains(file.first);
    });
    return std::move(graph_);
  }

 private:
  void Visit(const std::string& path, const std::string& bytes) {
    IncludeGraph::File& file = graph_.files[path];
    file.digest = DigestOfSource(bytes);
    const std::string text = kernels::DecodeSource(path, bytes).value_or("");
    if (text.find('\0') != std::string::npos) return;
    const bool is_python = path.ends_with(".py");
    const bool loads_by_name = is_python && kernels::LoadsModulesByName(text);
    for (const kernels::Include& name :
         is_python ? FilesImportedBy(text, loads_by_name) : kernels::IncludesIn(text)) {
      std::set<std::string> found = Resolve(path, name);
      if (!search_.only_certain || IsCertain(path, name, found)) file.includes.merge(found);
    }
    if (loads_by_name) file.includes.merge(ScriptsBelow(path));
    for (const std::string& included : file.includes) {
      if (!sources_.contains(included) && graph_.files.try_emplace(included).second)
        unread_.push_back(included);
    }
  }

  std::set<std::string> Resolve(const std::string& from, const kernels::Include& name) {
    if (name.path.starts_with('/')) return {};
    std::set<std::string> found;
    if (const std::string beside = Beside(from, name.path); Counts(beside)) found.insert(beside);
    if (name.path.starts_with("./") || (name.quoted && !found.empty())) return found;
    std::string ending = std::filesystem::path(name.path).lexically_normal();
    while (ending.starts_with("../")) ending.erase(0, 3);
    for (const std::string& path : PathsByName()[ending.substr(ending.rfind('/') + 1)]) {
      if ((path == ending || path.ends_with("/" + ending)) && Counts(path)) found.insert(path);
    }
    return found;
  }

  bool Counts(const std::string& path) {
    const auto [entry, fresh] = counts_.try_emplace(path);
    std::error_code ignored;
    if (fresh)
      entry->second =
          is_regular_file(search_.root / path, ignored) && (sources_.contains(path) || search_.counts(path));
    return entry->second;
  }

  // A name that a script computes is most likely of its own package.
  std::set<std::string> ScriptsBelow(const std::string& script) {
    const std::string folder = script.substr(0, script.rfind('/') + 1);
    std::set<std::string> scripts;
    for (const auto& [name, paths] : PathsByName()) {
      for (const std::string& path : paths) {
        if (name.ends_with(".py") && path.starts_with(folder) && path != script && Counts(path))
          scripts.insert(path);
      }
    }
    return scripts;
  }

  StringMap<std::vector<std::string>>& PathsByName() {
    if (!by_name_) {
      by_name_.emplace();
      for (std::string& path : search_.list_files())
        (*by_name_)[path.substr(path.rfind('/') + 1)].push_back(path);
    }
    return *by_name_;
  }

  const SourceFiles& sources_;
  const IncludeSearch& search_;
  IncludeGraph graph_;
  std::vector<std::string> unread_;
  StringMap<bool> counts_;
  std::optional<StringMap<std::vector<std::string>>> by_name_;
};

}  // namespace

// Each file is its path, its digest, those that it includes, its links with a slash before each, and an empty
// field. A NUL ends each field.
std::string IncludeGraph::Serialized() const {
  std::string bytes;
  for (const auto& [path, file] : files) {
    bytes += path + '\0' + file.digest + '\0';
    for (const std::string& included : file.includes) bytes += included + '\0';
    for (const std::string& link : file.links) bytes += '/' + link + '\0';
    bytes += '\0';
  }
  return bytes;
}

IncludeGraph IncludeGraph::Parse(std::string_view bytes) {
  IncludeGraph graph;
  const std::vector<std::string_view> fields = Split(bytes, '\0');
  for (size_t i = 0; i + 1 < fields.size() && !fields[i].empty(); ++i) {
    File& file = graph.files[std::string(fields[i])];
    file.digest = fields[i + 1];
    for (i += 2; i < fields.size() && !fields[i].empty(); ++i)
      fields[i].starts_with('/') ? file.links.emplace(fields[i].substr(1)) : file.includes.emplace(fields[i]);
  }
  return graph;
}

IncludeGraph FollowIncludes(const SourceFiles& sources, const IncludeSearch& search) {
  return IncludeFollower(sources, search).Run();
}

}  // namespace kernelgraph::ontology

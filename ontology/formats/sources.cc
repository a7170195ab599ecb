#include "ontology/formats/sources.h"

#include <absl/strings/str_replace.h>

#include <algorithm>
#include <set>
#include <unordered_map>

#include "base/digest.h"
#include "base/files.h"
#include "base/status.h"
#include "base/strings.h"
#include "kernels/manifest/manifest.h"
#include "ontology/declarations/path_pattern.h"
#include "ontology/formats/document.h"
#include "ontology/formats/functions.h"
#include "ontology/formats/includes.h"

namespace kernelgraph::ontology {
namespace {

// Lists each folder once, however many patterns lead through it.
class SourceWalk {
 public:
  explicit SourceWalk(const std::filesystem::path& root) : root_(root) {}

  absl::Status Visit(const std::string& prefix, const PathMatch& match) {
    KG_ASSIGN_OR_RETURN(Folder* const folder, Listed(prefix));
    const auto [self, fresh] = ancestors_.insert(folder->real_path);
    if (!fresh) return absl::OkStatus();
    const std::string start(match.NextStart());
    for (auto entry = std::ranges::lower_bound(folder->entries, start, {}, &Entry::name);
         entry != folder->entries.end() && entry->name.starts_with(start); ++entry) {
      const PathMatch next = match.After(entry->name);
      if (entry->is_folder ? !next.IsPossible() : !next.IsComplete()) continue;
      const std::string path = prefix + entry->name;
      if (!match.SpellsOut(entry->name)) {
        if (!entry->is_made_by_tools) entry->is_made_by_tools = IsMadeByTools(root_ / path);
        if (*entry->is_made_by_tools) continue;
      }
      KG_RETURN_IF_ERROR(entry->is_folder ? Visit(path + "/", next) : Take(path));
    }
    ancestors_.erase(self);
    return absl::OkStatus();
  }

  SourceFiles TakeFiles() && { return std::move(files_); }

 private:
  struct Entry {
    std::string name;
    bool is_folder = false;
    std::optional<bool> is_made_by_tools;
  };

  struct Folder {
    std::string real_path;
    std::vector<Entry> entries;  // by name
  };

  absl::StatusOr<Folder*> Listed(const std::string& prefix) {
    const auto [known, fresh] = folders_.try_emplace(prefix);
    Folder& folder = known->second;
    if (!fresh) return &folder;
    std::error_code error;
    folder.real_path = canonical(root_ / prefix, error);
    for (std::filesystem::directory_iterator entry(root_ / prefix, error), end; !error && entry != end;
         entry.increment(error)) {
      std::error_code ignored;
      folder.entries.push_back({entry->path().filename(), entry->is_directory(ignored)});
    }
    if (error)
      return InvalidArgument("the sources in {} cannot be listed: {}", Quoted(prefix), error.message());
    std::ranges::sort(folder.entries, {}, &Entry::name);
    return &folder;
  }

  absl::Status Take(const std::string& name) {
    if (files_.contains(name)) return absl::OkStatus();
    std::error_code error;
    const std::filesystem::path real = relative(root_ / name, root_, error);
    if (error || real.empty() || *real.begin() == "..")
      return InvalidArgument("the source {} is not inside the tree", Quoted(name));
    absl::StatusOr<std::string> bytes = ReadFile(root_ / name, kMaxDocumentBytes);
    if (!bytes.ok()) return InvalidArgument("the source {}: {}", Quoted(name), MessageOf(bytes.status()));
    total_bytes_ += bytes->size();
    if (total_bytes_ > kMaxDocumentBytes)
      return InvalidArgument("the `sources` have more than {}", Counted(kMaxDocumentBytes, "byte"));
    files_[name] = *std::move(bytes);
    return absl::OkStatus();
  }

  const std::filesystem::path& root_;
  std::unordered_map<std::string, Folder> folders_;
  std::set<std::string_view> ancestors_;  // so that links are not followed in a circle
  SourceFiles files_;
  size_t total_bytes_ = 0;
};

// Not what these include: a header that a probe uses may serve any kernel.
std::set<std::string> FilesNamedBy(const kernels::Manifest& probe) {
  std::set<std::string> named = {probe.name};
  for (size_t i = 0; i < probe.variant_count(); ++i) {
    const kernels::Manifest& variant = probe.VariantAt(i);
    if (variant.reference) named.insert(Beside(probe.name, *variant.reference));
    if (variant.python_reference) named.insert(Beside(probe.name, variant.python_reference->file));
    for (const auto& [backend, implementation] : variant.implementations) {
      for (const auto& [architecture, code] : implementation.codes)
        named.insert(Beside(probe.name, code.source));
    }
  }
  return named;
}

class SourceAssigner {
 public:
  SourceAssigner(const SourceFiles& files, Declarations& declarations)
      : files_(files), declarations_(declarations) {
    if (const std::string* includes = FindOrNull(files, std::string(kIncludesName)))
      graph_ = IncludeGraph::Parse(*includes);
  }

  void Run() && {
    for (const Kernel& kernel : declarations_.kernels) {
      std::set<std::string>& own = named_[&kernel];
      for (const std::string& pattern : kernel.results.sources)
        std::ranges::copy(MatchingSources(pattern, files_), std::inserter(own, own.end()));
      for (const std::string& path : own) owners_[path].push_back(&kernel);
      if (kernel.probe == nullptr) continue;
      for (const std::string& path : FilesNamedBy(*kernel.probe)) {
        if (!own.contains(path)) owners_[path].push_back(&kernel);
      }
    }
    for (const auto& [path, owners] : owners_) declarations_.owned_files.insert(path);
    AddLinks();
    for (Kernel& kernel : declarations_.kernels) Assign(kernel);
  }

 private:
  // A call through the linker needs no header of the callee's kernel, and ties the two as one would.
  void AddLinks() {
    for (auto& [path, file] : graph_.files) {
      const std::vector<const Kernel*>* callers = FindOrNull(owners_, path);
      for (const std::string& link : file.links) {
        const std::vector<const Kernel*>* callees = FindOrNull(owners_, link);
        // A file of tests for many kernels calls them all, and does not make one depend on the next.
        if (callers != nullptr && callees != nullptr &&
            std::ranges::find_first_of(*callees, *callers) == callees->end())
          file.includes.insert(link);
      }
    }
  }

  void Assign(Kernel& kernel) {
    std::set<std::string> closure;
    Reach(named_[&kernel], closure);
    std::string listing;
    for (const std::string& path : closure) listing += fmt::format("{} {}{}", DigestOf(path), path, '\0');
    if (!closure.empty()) kernel.results.revision = Sha256(listing);
    if (kernel.revision.empty()) kernel.revision = kernel.results.revision;
    kernel.files.merge(closure);
    for (const std::string& path : named_[&kernel]) {
      const auto [known, fresh] = functions_.try_emplace(path);
      if (fresh) known->second = FunctionsOfSource(path, files_.at(path));
      std::ranges::copy(known->second, std::back_inserter(kernel.functions));
    }
    if (kernel.probe == nullptr) return;
    for (const auto& [path, bytes] : kernel.probe->files.contents())
      kernel.files.insert(Beside(kernel.probe->name, path));
  }

  void Reach(const std::set<std::string>& start, std::set<std::string>& closure) {
    for (std::vector<std::string> open(start.begin(), start.end()); !open.empty();) {
      const auto [path, fresh] = closure.insert(std::move(open.back()));
      open.pop_back();
      if (!fresh) continue;
      if (const IncludeGraph::File* file = FindOrNull(graph_.files, *path))
        std::ranges::copy(file->includes, std::back_inserter(open));
      // To include a kernel's header is to call its code.
      const auto* owners = start.contains(*path) ? nullptr : FindOrNull(owners_, *path);
      if (owners != nullptr && owners->size() == 1)
        std::ranges::copy(named_[owners->front()], std::back_inserter(open));
    }
  }

  const std::string& DigestOf(const std::string& path) {
    std::string& digest = graph_.files[path].digest;
    if (const std::string* bytes = FindOrNull(files_, path); bytes != nullptr && digest.empty())
      digest = DigestOfSource(*bytes);
    return digest;
  }

  const SourceFiles& files_;
  Declarations& declarations_;
  IncludeGraph graph_;
  std::map<const Kernel*, std::set<std::string>> named_;  // by its `sources`
  StringMap<std::vector<const Kernel*>> owners_;
  StringMap<std::vector<KernelFunction>> functions_;  // by file
};

}  // namespace

std::string DigestOfSource(const std::string& bytes) {
  const bool is_text = bytes.find('\0') == std::string::npos;
  return Sha256(is_text ? absl::StrReplaceAll(bytes, {{"\r\n", "\n"}}) : bytes);
}

bool IsMadeByTools(const std::filesystem::path& path) {
  const std::filesystem::path name = path.filename();
  return name == ".git" || name == ".kernelgraph" || name == "__pycache__" || IsToolsFolder(path);
}

absl::StatusOr<SourceFiles> CollectSources(const std::filesystem::path& root,
                                           std::span<const std::string> patterns) {
  SourceWalk walk(root);
  for (const std::string& pattern : std::set(patterns.begin(), patterns.end()))
    KG_RETURN_IF_ERROR(walk.Visit("", PathMatch(pattern)));
  return std::move(walk).TakeFiles();
}

std::vector<std::string> MatchingSources(const std::string& pattern, const SourceFiles& files) {
  // Only names that start as the pattern does can match it.
  const std::string plain = std::filesystem::path(pattern).lexically_normal();
  const std::string start = plain == "." ? "" : plain.substr(0, plain.find_first_of("*?[\\"));
  std::vector<std::string> paths;
  for (auto file = files.lower_bound(start); file != files.end() && file->first.starts_with(start); ++file) {
    if (!IsLearnt(file->first) && MatchesSourcePath(pattern, file->first)) paths.push_back(file->first);
  }
  return paths;
}

void AssignSources(const SourceFiles& files, Declarations& declarations) {
  SourceAssigner(files, declarations).Run();
}

}  // namespace kernelgraph::ontology

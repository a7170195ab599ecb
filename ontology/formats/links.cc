#include "ontology/formats/links.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <optional>
#include <vector>

#include "base/files.h"
#include "base/parallel.h"
#include "base/string_map.h"
#include "kernels/manifest/file_set.h"
#include "kernels/signature/definitions.h"
#include "kernels/signature/linkage.h"
#include "ontology/declarations/dependencies.h"
#include "ontology/formats/document.h"
#include "ontology/formats/functions.h"
#include "ontology/formats/inventory.h"

namespace kernelgraph::ontology {
namespace {

// No linker joins the programs of OpenCL.
bool IsLinked(const std::string& path) { return IsOfCFamily(path) && !path.ends_with(".cl"); }

// Far quicker to get than its tokens.
std::vector<size_t> HashesOfWords(std::string_view text) {
  absl::flat_hash_set<size_t> hashes;
  for (size_t at = 0, start = 0; at <= text.size(); ++at) {
    if (at < text.size() && (absl::ascii_isalnum(text[at]) || text[at] == '_')) continue;
    if (at > start) hashes.insert(StringHash()(text.substr(start, at - start)));
    start = at + 1;
  }
  return {hashes.begin(), hashes.end()};
}

class LinkFollower {
 public:
  LinkFollower(const SourceFiles& sources, const Settings& settings, const IncludeSearch& search,
               IncludeGraph& graph)
      : sources_(sources), search_(search), graph_(graph) {
    std::map<std::string, File> files;
    for (const std::string& path : search.list_files()) {
      if (IsLinked(path) && !IsUnrelatedFile(settings.unrelated_files, path))
        files[path].may_be_kernels = IsKernelSource(path);
    }
    for (const KernelSettings& kernel : settings.kernels) {
      for (const std::string& pattern : kernel.results.sources) {
        for (const std::string& path : MatchingSources(pattern, sources)) {
          if (!IsLinked(path)) continue;
          files[path].may_be_kernels = true;
          files[path].kernels.push_back(&kernel);
        }
      }
    }
    for (auto& [path, file] : files) {
      file.path = path;
      file.is_header = !IsCompiled(path);
      files_.push_back(std::move(file));
    }
  }

  void Run() && {
    ParallelFor(files_.size(), [&](size_t i) {
      if (!files_[i].may_be_kernels) files_[i].words = HashesOfWords(TextOf(files_[i]));
    });
    ReadWhatLeadsToKernels();
    for (const File& source : files_) {
      if (source.kernels.empty()) continue;
      for (const File* reached : KernelFilesReachedFrom(source)) {
        AddToGraph(source).links.insert(reached->path);
        AddToGraph(*reached);
      }
    }
  }

 private:
  struct File {
    std::string path;
    bool is_header = false;
    bool may_be_kernels = false;                 // if only a probe's
    std::vector<const KernelSettings*> kernels;  // whose source it is
    std::vector<size_t> words;                   // their hashes, unless it may be a kernel's
    std::optional<kernels::Linkage> linkage;
  };
  using Definition = std::pair<const File*, std::string_view>;

  std::string BytesOf(const File& file) const {
    const std::string* bytes = FindOrNull(sources_, file.path);
    return bytes != nullptr ? *bytes : ReadFile(search_.root / file.path, kMaxDocumentBytes).value_or("");
  }
  std::string TextOf(const File& file) const {
    const std::string bytes = BytesOf(file);
    return kernels::DecodeSource(file.path, bytes).value_or(bytes);
  }

  IncludeGraph::File& AddToGraph(const File& file) {
    IncludeGraph::File& node = graph_.files[file.path];
    if (node.digest.empty()) node.digest = DigestOfSource(BytesOf(file));
    return node;
  }

  // Most of a large project calls no kernel, and reading it all would take seconds. So this goes from the
  // kernels up to their callers, and reads only files that have the name of one.
  void ReadWhatLeadsToKernels() {
    absl::flat_hash_set<size_t> fresh;
    const auto is_fresh = [&](size_t word) { return fresh.contains(word); };
    do {
      std::vector<char> is_new(files_.size());
      ParallelFor(files_.size(), [&](size_t i) {
        File& file = files_[i];
        if (file.linkage || !(file.may_be_kernels || std::ranges::any_of(file.words, is_fresh))) return;
        file.linkage = kernels::LinkageOf(TextOf(file));
        is_new[i] = 1;
      });
      std::vector<Definition> open;
      for (size_t i = 0; i < files_.size(); ++i) {
        if (is_new[i] != 0) Index(files_[i], open);
      }
      fresh = MarkAsLeading(std::move(open));
    } while (!fresh.empty());
  }

  // Adds those of its definitions to `leading` that are now known to lead to a kernel.
  void Index(const File& file, std::vector<Definition>& leading) {
    for (const auto& [name, uses] : file.linkage->definitions) {
      if (file.is_header && !name.empty()) definers_[name].insert(&file);
      bool leads = file.may_be_kernels;
      for (const std::string& used : uses.foreign) {
        users_[kernels::Unqualified(used)].emplace_back(&file, name);
        leads |= leading_names_.contains(kernels::Unqualified(used));
      }
      for (const std::string& used : uses.own) own_users_[{&file, used}].emplace_back(&file, name);
      if (leads) leading.emplace_back(&file, name);
    }
    for (const std::string& name : file.linkage->exported) definers_[name].insert(&file);
    for (const std::string& name : file.linkage->exported_data) definers_[name].insert(&file);
  }

  // And all that uses them. Gives the hashes of the new names by which other files may use them.
  absl::flat_hash_set<size_t> MarkAsLeading(std::vector<Definition> open) {
    absl::flat_hash_set<size_t> fresh;
    while (!open.empty()) {
      const Definition definition = open.back();
      open.pop_back();
      if (!leading_.insert(definition).second) continue;
      std::ranges::copy(own_users_[definition], std::back_inserter(open));
      const auto& [file, name] = definition;
      if (!definers_[name].contains(file) || !leading_names_.emplace(name).second) continue;
      fresh.insert(StringHash()(name));
      std::ranges::copy(users_[name], std::back_inserter(open));
    }
    return fresh;
  }

  StringSet IncludedBy(const File& source) const {
    StringSet included;
    for (std::vector<std::string> open = {source.path}; !open.empty();) {
      const IncludeGraph::File* node = FindOrNull(graph_.files, open.back());
      open.pop_back();
      if (node == nullptr) continue;
      std::ranges::copy_if(node->includes, std::back_inserter(open),
                           [&](const std::string& path) { return included.insert(path).second; });
    }
    return included;
  }

  // Of a name that `user` has, on the way from a source that includes these headers.
  std::vector<const File*> DefinersOf(const std::string& name, const File& user, const File& source,
                                      const StringSet& included) const {
    const std::set<const File*>* all = FindOrNull(definers_, name);
    const std::string plain(kernels::Unqualified(name));
    // A namespace may have an alias.
    if (all == nullptr && !user.linkage->local.contains(name)) all = FindOrNull(definers_, plain);
    if (all == nullptr) return {};
    const bool is_compiled_with_source = &user == &source || included.contains(user.path);
    const std::vector<const KernelSettings*>& kernels = (user.kernels.empty() ? source : user).kernels;
    std::vector<const File*> near;
    std::vector<const File*> far;
    for (const File* definer : *all) {
      const bool is_seen = is_compiled_with_source && included.contains(definer->path);
      const bool is_of_kernel =
          std::ranges::find_first_of(definer->kernels, kernels) != definer->kernels.end();
      if (definer != &user && is_of_kernel) near.push_back(definer);
      if (is_seen || !is_compiled_with_source || !definer->is_header ||
          definer->linkage->exported.contains(plain))
        far.push_back(definer);
    }
    // Several kernels may each have a function of one name, in programs of their own.
    return near.empty() ? far : near;
  }

  std::set<const File*> KernelFilesReachedFrom(const File& source) const {
    const StringSet included = IncludedBy(source);
    std::set<const File*> reached;
    absl::flat_hash_set<Definition> seen;
    std::vector<Definition> open;
    for (const auto& [name, uses] : source.linkage->definitions) open.emplace_back(&source, name);
    while (!open.empty()) {
      const auto [file, name] = open.back();
      open.pop_back();
      if (!leading_.contains({file, name}) || !seen.emplace(file, name).second) continue;
      if (file != &source && file->may_be_kernels && !included.contains(file->path)) reached.insert(file);
      const kernels::Linkage::Uses& uses = file->linkage->definitions.at(std::string(name));
      for (const std::string& own : uses.own) open.emplace_back(file, own);
      for (const std::string& used : uses.foreign) {
        for (const File* definer : DefinersOf(used, *file, source, included))
          open.emplace_back(definer, kernels::Unqualified(used));
      }
    }
    return reached;
  }

  const SourceFiles& sources_;
  const IncludeSearch& search_;
  IncludeGraph& graph_;
  std::vector<File> files_;
  StringMap<std::set<const File*>> definers_;  // of the names that other files can use
  StringMap<std::vector<Definition>> users_;   // of those, by their plain names
  absl::flat_hash_map<Definition, std::vector<Definition>> own_users_;
  absl::flat_hash_set<Definition> leading_;  // to a file that may be a kernel's
  StringSet leading_names_;
};

}  // namespace

void FollowLinks(const SourceFiles& sources, const Settings& settings, const IncludeSearch& search,
                 IncludeGraph& graph) {
  if (std::ranges::any_of(sources, [](const auto& source) { return IsLinked(source.first); }))
    LinkFollower(sources, settings, search, graph).Run();
}

}  // namespace kernelgraph::ontology

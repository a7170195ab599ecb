#include "server/projects/first_checkout.h"

#include <map>
#include <set>

#include "base/status.h"
#include "base/string_map.h"
#include "base/strings.h"
#include "base/text.h"
#include "ontology/evidence/build_name.h"
#include "ontology/formats/includes.h"

namespace kernelgraph::server {
namespace {

constexpr const char* kOtherSources = "kernelgraph/other-sources";

struct SentFile {
  std::string digest;
  std::string document;  // that which it is, or came with
  bool is_only_included = false;
};

std::map<std::string, SentFile> FilesIn(const DeclarationDocuments& documents, bool with_declarations) {
  std::map<std::string, SentFile> files;
  for (const auto& [name, document] : documents) {
    if (ontology::IsLearnt(name)) continue;
    if (with_declarations) files[name] = {ontology::DigestOfSource(document.bytes), name};
    for (const auto& [path, bytes] : document.dependencies) {
      if (!ontology::IsLearnt(path))
        files[ontology::PathOfDependency(name, path)] = {ontology::DigestOfSource(bytes), name};
      if (path != ontology::kIncludesName) continue;
      for (const auto& [included, file] : ontology::IncludeGraph::Parse(bytes).files)
        files.try_emplace(included, SentFile{file.digest, name, true});
    }
  }
  return files;
}

}  // namespace

absl::Status CheckSameSources(const ontology::Build& build, const DeclarationDocuments& first,
                              const DeclarationDocuments& now) {
  const bool has_history = build.commit != nullptr;
  // A file may come or go with the declaration that names it. Which files are included depends on who looks.
  const auto is_asked_for_in_both = [&](const SentFile& file) {
    const auto* one = FindOrNull(first, file.document);
    const auto* other = FindOrNull(now, file.document);
    return !file.is_only_included &&
           (has_history || (one != nullptr && other != nullptr && one->bytes == other->bytes));
  };
  const std::map<std::string, SentFile> before = FilesIn(first, has_history);
  const std::map<std::string, SentFile> after = FilesIn(now, has_history);
  std::set<std::string> differing;
  for (const auto& [files, others] : {std::pair(&before, &after), {&after, &before}}) {
    for (const auto& [path, file] : *files) {
      const SentFile* other = FindOrNull(*others, path);
      if (other == nullptr ? is_asked_for_in_both(file) : other->digest != file.digest)
        differing.insert(Printable(path));
    }
  }
  if (differing.empty()) return absl::OkStatus();
  absl::Status refusal = InvalidArgument(
      "build {} was first sent with other sources, which differ in {}; {}", ontology::Abbreviated(build.name),
      ListOf(std::vector(differing.begin(), differing.end())),
      has_history ? "if the build makes such a file, have git ignore it and leave it out of `sources`"
                  : "give these another name, or in a git checkout leave out --build");
  refusal.SetPayload(kOtherSources, {});
  return refusal;
}

bool IsOfOtherSources(const absl::Status& refusal) { return refusal.GetPayload(kOtherSources).has_value(); }

}  // namespace kernelgraph::server

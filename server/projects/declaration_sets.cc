#include "server/projects/declaration_sets.h"

#include <algorithm>

#include "base/digest.h"
#include "base/status.h"
#include "kernels/contract/contract.h"
#include "ontology/evidence/copy_on_write.h"
#include "ontology/formats/declare.h"
#include "ontology/formats/tracked_files.h"

namespace kernelgraph::server {
namespace {

void AddVersions(const std::string& name, std::string_view bytes, ontology::ContractVersions& versions) {
  absl::StatusOr<kernels::ContractFile> file = kernels::ReadContracts(name, bytes);
  // A broken file was stored to block its own build, and has no revisions.
  if (!file.ok()) return;
  for (kernels::Contract& contract : file->contracts) {
    auto& known = versions[contract.Id()];
    const auto is_the_same = [&](const auto& version) {
      return version->revision == contract.revision && version->hashed.Hash() == contract.hashed.Hash();
    };
    if (std::ranges::none_of(known, is_the_same))
      known.push_back(std::make_shared<kernels::Contract>(std::move(contract)));
  }
}

}  // namespace

PackedSet Pack(const DeclarationDocuments& documents) {
  PackedSet packed;
  const auto add = [&](const std::string& name, const std::string& bytes,
                       storage::DeclarationSet::File& file) {
    file.set_name(name);
    file.set_digest(packed.blobs.emplace_back(Blob::Of(bytes)).digest);
  };
  storage::DeclarationSet set;
  for (const auto& [name, document] : documents) {
    storage::DeclarationSet::File& file = *set.add_documents();
    add(name, document.bytes, file);
    for (const auto& [path, bytes] : document.dependencies) add(path, bytes, *file.add_dependencies());
  }
  packed.digest = packed.blobs.emplace_back(Blob::Of(set.SerializeAsString())).digest;
  packed.list = set;
  if (!documents.contains(std::string(ontology::kTrackedFilesName))) return packed;
  for (storage::DeclarationSet::File& file : *set.mutable_documents()) {
    if (ontology::IsLearnt(file.name())) file.Clear();
    if (std::ranges::count(ontology::kSettingsNames, file.name()) > 0) file.clear_dependencies();
  }
  packed.rules = Sha256(set.SerializeAsString());
  return packed;
}

absl::StatusOr<storage::DeclarationSet> ReadSet(const Log& log, const std::string& digest) {
  KG_ASSIGN_OR_RETURN(const std::string list, log.ReadBlob(digest));
  storage::DeclarationSet set;
  if (!set.ParseFromString(list))
    return Error(absl::StatusCode::kDataLoss, "the declaration set {} is damaged", digest);
  return set;
}

std::shared_ptr<const ontology::Declarations> Declare(DeclarationDocuments&& documents) {
  std::vector<ontology::Document> listed;
  listed.reserve(documents.size());
  for (auto& [name, document] : documents) listed.push_back(std::move(document));
  return ontology::Declare(listed);
}

absl::StatusOr<DeclarationDocuments> DeclarationSets::Documents(const std::string& digest) const {
  DeclarationDocuments documents;
  if (digest.empty()) return documents;
  // Of files, only the next page of an answer can ask for one that was read long ago.
  if (log_ == nullptr) return absl::AbortedError("the page token has expired; start from the first page");
  KG_ASSIGN_OR_RETURN(const storage::DeclarationSet set, ReadSet(*log_, digest));
  for (const storage::DeclarationSet::File& file : set.documents()) {
    ontology::Document& document = documents[file.name()];
    document.name = file.name();
    KG_ASSIGN_OR_RETURN(document.bytes, log_->ReadBlob(file.digest()));
    for (const storage::DeclarationSet::File& dependency : file.dependencies()) {
      KG_ASSIGN_OR_RETURN(document.dependencies[dependency.name()], log_->ReadBlob(dependency.digest()));
    }
  }
  return documents;
}

absl::StatusOr<std::shared_ptr<const ontology::Declarations>> DeclarationSets::Get(
    const std::string& digest) {
  if (auto declarations = cache_.Get<const ontology::Declarations>("set " + digest)) return declarations;
  KG_ASSIGN_OR_RETURN(DeclarationDocuments documents, Documents(digest));
  return Of(digest, std::move(documents));
}

absl::StatusOr<std::shared_ptr<const std::vector<std::string>>> DeclarationSets::ChangedFiles(
    const std::string& before, const std::string& after) {
  const std::string key = fmt::format("changes {} {}", before, after);
  if (auto known = cache_.Get<const std::vector<std::string>>(key)) return known;
  std::map<std::string, std::array<std::string, 2>> parts;  // the digests of both sides, by name
  for (const size_t side : {0, 1}) {
    const std::string& digest = side == 0 ? before : after;
    if (digest.empty()) continue;
    KG_ASSIGN_OR_RETURN(const storage::DeclarationSet set, ReadSet(*log_, digest));
    const auto list =
        std::ranges::find(set.documents(), ontology::kTrackedFilesName, &storage::DeclarationSet::File::name);
    if (list == set.documents().end())
      return Error(absl::StatusCode::kDataLoss, "the declaration set {} lacks its tracked files", digest);
    for (const storage::DeclarationSet::File& part : list->dependencies())
      parts[part.name()][side] = part.digest();
  }
  auto paths = std::make_shared<std::vector<std::string>>();
  const auto read = [&](const std::string& digest) {
    return digest.empty() ? std::string() : log_->ReadBlob(digest);
  };
  for (const auto& [name, digests] : parts) {
    if (digests[0] == digests[1]) continue;
    KG_ASSIGN_OR_RETURN(const std::string old_part, read(digests[0]));
    KG_ASSIGN_OR_RETURN(const std::string new_part, read(digests[1]));
    ontology::AddChangedPaths(old_part, new_part, *paths);
  }
  std::ranges::sort(*paths);
  cache_.Put(key, paths, 100 * paths->size());
  return paths;
}

std::shared_ptr<const ontology::Declarations> DeclarationSets::Of(const std::string& digest,
                                                                  DeclarationDocuments&& documents) {
  auto declarations = cache_.Get<const ontology::Declarations>("set " + digest);
  if (declarations != nullptr) return declarations;
  size_t bytes = 0;
  for (const auto& [name, document] : documents) bytes += document.bytes.size();
  Remember(digest, declarations = Declare(std::move(documents)), bytes);
  return declarations;
}

void DeclarationSets::Remember(const std::string& digest,
                               std::shared_ptr<const ontology::Declarations> declarations,
                               size_t source_bytes) {
  constexpr size_t kBytesOfAKernel = 4096;
  const size_t bytes = 2 * source_bytes + kBytesOfAKernel * declarations->kernels.size();
  cache_.Put("set " + digest, std::move(declarations), bytes);
}

absl::StatusOr<std::shared_ptr<const ontology::ContractVersions>> ContractArchive::VersionsIn(
    std::span<const ontology::ContractSource> sources, const Log& log) {
  const absl::MutexLock lock(&mutex_);
  for (const auto& [name, digest] : sources) {
    if (read_files_.contains(digest + name)) continue;
    KG_ASSIGN_OR_RETURN(const std::string bytes, log.ReadBlob(digest));
    // Readers may still hold the old value.
    AddVersions(name, bytes, ontology::Writable(versions_));
    read_files_.insert(digest + name);
  }
  return versions_;
}

}  // namespace kernelgraph::server

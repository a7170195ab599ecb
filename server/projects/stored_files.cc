#include "server/projects/stored_files.h"

#include "base/digest.h"
#include "base/parallel.h"
#include "base/status.h"
#include "base/text.h"
#include "ontology/formats/evidence_reader.h"
#include "ontology/formats/placement.h"

namespace kernelgraph::server {
namespace {

using StoredPairs = google::protobuf::RepeatedPtrField<storage::ResultContext::Entry>;

void StorePairs(const std::map<std::string, std::string>& pairs, StoredPairs& stored) {
  for (const auto& [key, value] : pairs) {
    storage::ResultContext::Entry& entry = *stored.Add();
    entry.set_key(key);
    entry.set_value(value);
  }
}

std::map<std::string, std::string> PairsIn(const StoredPairs& stored) {
  std::map<std::string, std::string> pairs;
  for (const auto& entry : stored) pairs[entry.key()] = entry.value();
  return pairs;
}

absl::StatusOr<ontology::Document> StoredDocument(const Log& log, const storage::Receipts& stored) {
  ontology::Document document{stored.name()};
  KG_ASSIGN_OR_RETURN(document.bytes, log.ReadBlob(stored.digest()));
  if (stored.files_digest().empty()) return document;
  KG_ASSIGN_OR_RETURN(const std::string bytes, log.ReadBlob(stored.files_digest()));
  storage::RunFiles run;
  if (!run.ParseFromString(bytes))
    return Error(absl::StatusCode::kDataLoss, "the files of {} are damaged in the log", stored.label());
  for (storage::RunFiles::File& file : *run.mutable_files())
    document.dependencies[file.name()] = std::move(*file.mutable_content());
  return document;
}

absl::StatusOr<ontology::EvidenceFile> ReadStored(const Log& log, const storage::Receipts& stored,
                                                  bool is_retracted) {
  const storage::ResultContext& context = stored.context();
  const ontology::FileHeader header{stored.label(), stored.name(), stored.build(), stored.build_assumed(),
                                    context.host()};
  if (!stored.refusal().empty())
    return ontology::EvidenceFile{
        header, ontology::RejectedFile{
                    .reason = stored.refusal(), .was_lost = stored.lost(), .was_unseen = stored.unseen()}};
  if (is_retracted) return ontology::EvidenceFile{header};
  KG_ASSIGN_OR_RETURN(const ontology::Document document, StoredDocument(log, stored));
  absl::StatusOr<ontology::EvidenceFile> file =
      ontology::ReadEvidence(document, stored.build_assumed() ? stored.build() : "", context.host());
  if (!file.ok()) {
    const std::string reason = Printable(Problem::From(file.status(), stored.name()).ToString());
    return ontology::EvidenceFile{header, ontology::RejectedFile{reason, /*was_stored=*/true}};
  }
  if (file->given_host)
    ApplyPlacement(*file, stored.build(),
                   {PairsIn(context.hosts_by_device()),
                    PairsIn(context.revisions_by_kernel()),
                    {context.changed_since().begin(), context.changed_since().end()}});
  MoveToScratch(*file, stored.build());
  file->id = stored.label();
  return file;
}

}  // namespace

storage::Receipts ToStored(const ontology::EvidenceFile& file, const std::string& digest) {
  storage::Receipts stored;
  stored.set_name(file.name);
  stored.set_digest(digest);
  stored.set_label(file.id);
  stored.set_build(file.build);
  stored.set_build_assumed(file.build_assumed);
  if (file.rejection() != nullptr) {
    stored.set_refusal(file.rejection()->reason);
    stored.set_lost(file.rejection()->was_lost);
    stored.set_unseen(file.rejection()->was_unseen);
  }
  if (!file.given_host) return stored;
  storage::ResultContext& context = *stored.mutable_context();
  context.set_host(*file.given_host);
  StorePairs(file.observations().placement.hosts_by_device, *context.mutable_hosts_by_device());
  StorePairs(file.observations().placement.revisions, *context.mutable_revisions_by_kernel());
  for (const std::string& path : file.observations().placement.changed_since) context.add_changed_since(path);
  return stored;
}

Blob BlobOfRunFiles(std::map<std::string, std::string> files) {
  storage::RunFiles run;
  for (auto& [name, bytes] : files) {
    storage::RunFiles::File& file = *run.add_files();
    file.set_name(name);
    file.set_content(std::move(bytes));
  }
  return Blob::Of(run.SerializeAsString());
}

ontology::FileAddress AddressOf(const storage::Receipts& stored) {
  const std::string& digest = stored.digest();
  if (stored.has_context()) {
    // The times of files differ from one upload to the next, and must not make a retracted file new.
    storage::ResultContext context = stored.context();
    context.clear_changed_since();
    return {digest, digest.substr(0, kDigitsOfBytes) +
                        Sha256(digest + ' ' + stored.build() + ' ' + context.SerializeAsString())};
  }
  return {digest, stored.build_assumed() ? Sha256(digest + ' ' + stored.build()) : digest};
}

std::string VersionedName(const std::string& name, const ontology::FileAddress& address) {
  constexpr size_t kDigits = 12;
  return fmt::format("{}@{}", name, address.version.substr(0, kDigits));
}

absl::StatusOr<ontology::Document> StoredDocumentOf(const Log& log, const std::string& project,
                                                    const ontology::FileEntry& file) {
  KG_ASSIGN_OR_RETURN(const std::vector<LogEntry> entries,
                      log.Entries(project, file.address.sequence - 1, 1));
  for (const LogEntry& entry : entries) {
    for (const storage::Receipts& stored : entry.change.added()) {
      if (stored.label() == file.id) return StoredDocument(log, stored);
    }
  }
  return Error(absl::StatusCode::kDataLoss, "the log has lost the entry of {}", file.id);
}

absl::StatusOr<ontology::SharedFiles> ReadStoredFiles(const Log& log,
                                                      std::span<const storage::Receipts* const> stored,
                                                      const StringSet& retracted) {
  std::vector<absl::StatusOr<ontology::EvidenceFile>> read(stored.size());
  ParallelFor(stored.size(), [&](size_t index) {
    read[index] = ReadStored(log, *stored[index], retracted.contains(stored[index]->label()));
  });
  ontology::SharedFiles files;
  for (absl::StatusOr<ontology::EvidenceFile>& file : read) {
    KG_RETURN_IF_ERROR(file.status());
    files.push_back(std::make_shared<ontology::EvidenceFile>(*std::move(file)));
  }
  return files;
}

}  // namespace kernelgraph::server

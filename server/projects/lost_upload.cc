#include "server/projects/lost_upload.h"

#include <algorithm>

#include "base/strings.h"
#include "base/text.h"
#include "ontology/evidence/build_name.h"
#include "ontology/evidence/rejections.h"
#include "ontology/formats/evidence_reader.h"

namespace kernelgraph::server {
namespace {

// Stands for files whose names nobody has heard. Any evidence that comes later lifts it.
constexpr std::string_view kUnnamed = "(unnamed files)";

// An upload is stored whole or not at all, so these stand for any others.
constexpr size_t kMostNotes = 1000;

bool HasFile(const std::string& build, const LostUpload::File& lost, const LostUpload& upload,
             const ontology::EvidenceIndex& index) {
  return std::ranges::any_of(index.AllFilesOf(build), [&](const ontology::FileEntry* file) {
    if (file->name != lost.name || (file->given_host && *file->given_host != lost.host)) return false;
    return file->has_bytes() && !file->rejected &&
           (file->address.digest == lost.digest ||
            (!file->is_retracted && file->address.sequence > upload.began_after));
  });
}

}  // namespace

std::vector<LostUpload::File> LostUpload::FilesOf(const Batch& batch) {
  std::vector<File> files;
  files.reserve(batch.rejected.size() + batch.files.size());
  for (const Batch::Rejected& file : batch.rejected)
    files.push_back({.name = file.problem.file, .host = file.host, .fault = file.problem.ToString()});
  for (const auto& [read, blob, files_blob] : batch.files) {
    if (read.given_host || !read.build.empty())
      files.push_back(
          {read.name, read.given_host.value_or(""), read.given_host ? "" : read.build, blob.digest});
  }
  return files;
}

std::vector<AdmittedFile> NotesOf(const LostUpload& upload, const access::Caller& caller,
                                  const ontology::EvidenceIndex& index) {
  const v1::IngestOptions& options = upload.options;
  std::vector<LostUpload::File> files = upload.files;
  files.resize(std::min(files.size(), kMostNotes));
  for (const v1::IngestOptions::Expected& expected : options.expected()) {
    const auto is_it = [&](const LostUpload::File& file) {
      return file.name == expected.name() && (!file.build.empty() || file.host == Trim(expected.host()));
    };
    if (files.size() < kMostNotes && std::ranges::none_of(files, is_it))
      files.push_back({expected.name(), std::string(Trim(expected.host()))});
  }
  if (files.empty() && !options.lists_expected()) files.push_back({std::string(kUnnamed)});

  const std::string& given = options.assume_build().empty() ? options.build() : options.assume_build();
  const std::string named =
      Trim(given).empty() ? "" : index.ResolveBuild(given).value_or(ontology::NormalBuild(given));
  const std::string& own_host = caller.token.host();
  std::map<std::string, std::vector<Batch::Rejected>> by_build;
  for (const LostUpload::File& file : files) {
    const std::string& build =
        file.build.empty() || file.build == ontology::CommitOfScratch(named) ? named : file.build;
    const bool may_speak = own_host.empty() || file.host.empty() || file.host == own_host;
    if (build.empty() || !may_speak || ontology::IsLedgerName(file.name) ||
        HasFile(build, file, upload, index))
      continue;
    by_build[build].push_back(
        {{Shortened(AsUtf8(file.name), ontology::kMaxNameBytes),
          {},
          file.fault.empty() ? fmt::format("{}: its upload failed: {}", file.name, upload.cause)
                             : file.fault},
         file.host,
         /*was_lost=*/true,
         /*was_unseen=*/file.digest.empty() && file.fault.empty()});
  }
  std::vector<AdmittedFile> notes;
  for (auto& [build, rejected] : by_build) {
    Batch batch{.rejected = std::move(rejected)};
    std::ranges::move(
        Admit(batch, {.build = build, .keeps_rejected = true, .host_of_rejected = own_host}, {}, index),
        std::back_inserter(notes));
  }
  return notes;
}

std::vector<ontology::FileId> NotesLiftedBy(const std::vector<AdmittedFile>& files,
                                            const std::string& named_build, const access::Caller& caller,
                                            const ontology::EvidenceIndex& index) {
  std::map<std::string, std::vector<const AdmittedFile*>> by_build;
  for (const AdmittedFile& admitted : files) {
    by_build[admitted.file->build].push_back(&admitted);
    // A receipt that never came may have been of any build.
    if (admitted.file->build != named_build) by_build[named_build].push_back(&admitted);
  }
  std::vector<ontology::FileId> ids;
  for (const auto& [build, own] : by_build) {
    for (const ontology::FileEntry* note : OpenRejections(index, build)) {
      const auto lifts = [&](const AdmittedFile* admitted) {
        using enum AdmittedFile::Outcome;
        if (admitted->outcome != kAdded && !(admitted->outcome == kUnchanged && note->rejected->was_unseen))
          return false;
        return note->name == kUnnamed ? admitted->file->rejection() == nullptr
                                      : MakesGood(*admitted->file, *note);
      };
      const std::string& host = caller.token.host();
      if (note->rejected->was_lost && (host.empty() || note->given_host == host) &&
          std::ranges::any_of(own, lifts))
        ids.push_back(note->id);
    }
  }
  return ids;
}

}  // namespace kernelgraph::server

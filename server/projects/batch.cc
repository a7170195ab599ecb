#include "server/projects/batch.h"

#include <algorithm>

#include "base/status.h"
#include "base/strings.h"
#include "ontology/formats/evidence_reader.h"
#include "server/projects/stored_files.h"

namespace kernelgraph::server {

absl::Status BatchTooLarge(size_t limit, std::string_view unit) {
  return InvalidArgument("a batch may have {}; send it in parts", Counted(limit, unit));
}

absl::Status DocumentTooLarge(const std::string& name) {
  return InputError(name, {},
                    fmt::format("has more than {}, with the files that it depends on",
                                Counted(ontology::kMaxDocumentBytes, "byte")));
}

absl::Status AddDeclaration(ontology::Document document, DeclarationDocuments& documents) {
  const auto [entry, fresh] = documents.try_emplace(document.name);
  ontology::Document& kept = entry->second;
  if (fresh) {
    kept = std::move(document);
  } else if (kept.bytes != document.bytes || kept.dependencies != document.dependencies) {
    return InputError(kept.name, {}, "two different declarations have this name; give one tree at a time");
  }
  return absl::OkStatus();
}

absl::Status Batch::Add(ontology::Document document, std::string_view assumed_build,
                        const std::string& host) {
  KG_RETURN_IF_ERROR(CheckDependencies(document));
  if (ontology::IsDeclaration(document.name)) return AddDeclaration(std::move(document), declarations);
  absl::StatusOr<ontology::EvidenceFile> read = ontology::ReadEvidence(document, assumed_build, host);
  Blob blob = read.ok() ? Blob::Of(document.bytes) : Blob();
  const bool is_run = read.ok() && read->record != nullptr;
  AddRead(document.name, host, std::move(read), std::move(blob));
  if (is_run) files.back().files_blob = BlobOfRunFiles(std::move(document.dependencies));
  return absl::OkStatus();
}

void Batch::AddRead(const std::string& name, const std::string& host,
                    absl::StatusOr<ontology::EvidenceFile> read, Blob blob) {
  if (read.ok()) {
    files.push_back({*std::move(read), std::move(blob)});
  } else {
    rejected.push_back({Problem::From(read.status(), name), host});
  }
}

void Batch::Append(Batch more) {
  std::ranges::move(more.files, std::back_inserter(files));
  std::ranges::move(more.rejected, std::back_inserter(rejected));
}

bool Batch::HasResults() const {
  return std::ranges::any_of(files, [](const File& file) { return file.read.given_host.has_value(); });
}

std::vector<Problem> Batch::Problems() const {
  std::vector<Problem> problems(rejected.size());
  std::ranges::transform(rejected, problems.begin(), &Rejected::problem);
  return problems;
}

}  // namespace kernelgraph::server

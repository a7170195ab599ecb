#include "server/upload.h"

#include <algorithm>

#include "base/status.h"
#include "ontology/documents/settings.h"
#include "server/batch.h"

namespace kernelgraph::server {
namespace {

using Write = std::function<bool(const v1::IngestRequest&)>;

bool SendFile(const std::string& name, std::string_view bytes, bool is_dependency, const std::string& host,
              const Write& write) {
  constexpr size_t kPieceBytes = size_t{1} << 20;
  v1::IngestRequest request;
  v1::File& file = is_dependency ? *request.mutable_dependency() : *request.mutable_document();
  file.set_name(name);
  file.set_host(host);
  file.mutable_content()->assign(bytes.substr(0, kPieceBytes));
  for (size_t sent = kPieceBytes; write(request); sent += kPieceBytes) {
    if (sent >= bytes.size()) return true;
    request.mutable_more()->assign(bytes.substr(sent, kPieceBytes));
  }
  return false;
}

absl::Status Refusal(const Problem& problem) {
  return InputError(problem.file, problem.position, problem.message);
}

// The server counts too, but only once that much has been sent.
absl::Status CheckBatchSize(const std::vector<ontology::DocumentFile>& files) {
  size_t bytes = 0;
  for (const ontology::DocumentFile& file : files) {
    std::error_code unknown;
    // A file that is too large by itself is never sent.
    if (const uintmax_t size = file_size(file.path, unknown); size <= ontology::kMaxDocumentBytes)
      bytes += size;
  }
  return bytes > kMaxBatchBytes ? BatchTooLarge(kMaxBatchBytes, "byte") : absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::string> ProjectOf(const std::vector<std::string>& paths) {
  for (const std::string& path : paths) {
    const std::optional<ontology::DocumentFile> file = ontology::FindSettingsAbove(path);
    if (!file) continue;
    KG_ASSIGN_OR_RETURN(ontology::Settings settings, LoadSettings(*file));
    return std::move(settings.project);
  }
  return "";
}

absl::StatusOr<Upload> Upload::Of(LocalFiles files) {
  KG_ASSIGN_OR_RETURN(ontology::FoundDocuments found, ontology::FindDocuments(files.paths));
  // A folder that cannot be listed may hold declarations, and a set without them would ask for less.
  if (!found.refused.empty()) return Refusal(found.refused.front());
  KG_RETURN_IF_ERROR(CheckBatchSize(found.files));
  return Upload(std::move(files), std::move(found));
}

bool Upload::has_declarations() const {
  return std::ranges::any_of(found_.files, ontology::IsDeclaration, &ontology::DocumentFile::name);
}

absl::StatusOr<std::vector<Problem>> Upload::Send(v1::IngestOptions options, const Write& write) const {
  std::vector<Problem> unreadable;
  const bool keep_going = options.keep_going();
  options.set_whole_checkout(found_.has_whole_set);
  options.set_assume_build(files_.assumed_build);
  v1::IngestRequest request;
  *request.mutable_options() = std::move(options);
  bool open = write(request);
  for (size_t i = 0; open && i < found_.files.size(); ++i) {
    const ontology::DocumentFile& file = found_.files[i];
    const absl::StatusOr<ontology::Document> document = file.Load();
    if (!document.ok()) {
      unreadable.push_back(Problem::From(document.status(), file.name));
      if (keep_going && !ontology::IsDeclaration(file.name)) continue;
      return Refusal(unreadable.back());
    }
    KG_RETURN_IF_ERROR(CheckDependencies(*document));
    open = SendFile(file.name, document->bytes, /*is_dependency=*/false,
                    file.host.empty() ? files_.host : file.host, write);
    for (const auto& [name, bytes] : document->dependencies)
      open = open && SendFile(name, bytes, /*is_dependency=*/true, "", write);
    if (files_.progress) files_.progress(i + 1, found_.files.size());
  }
  request.mutable_commit();
  if (open) write(request);
  return unreadable;
}

}  // namespace kernelgraph::server

#include "server/files/upload.h"

#include <algorithm>

#include "base/status.h"
#include "base/strings.h"
#include "base/text.h"
#include "ontology/formats/results/reader.h"
#include "ontology/formats/run_record.h"
#include "server/projects/batch.h"
#include "server/projects/stored_history.h"

namespace kernelgraph::server {
namespace {

using Write = Upload::Write;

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

bool SendDocument(const ontology::Document& document, const std::string& host, const Write& write) {
  return SendFile(document.name, document.bytes, /*is_dependency=*/false, host, write) &&
         std::ranges::all_of(document.dependencies, [&](const auto& file) {
           return SendFile(file.first, file.second, /*is_dependency=*/true, "", write);
         });
}

bool SendUnreadable(const Problem& problem, const std::string& host, const Write& write) {
  v1::IngestRequest request;
  v1::File& file = *request.mutable_document();
  // Its name may be what is wrong with it.
  const std::string name = AsUtf8(problem.file);
  file.set_name(name.size() > ontology::kMaxNameBytes ? Shortened(name, ontology::kMaxNameBytes / 2) : name);
  file.set_host(host);
  file.set_unreadable(AsUtf8(problem.message));
  return write(request);
}

void NoteChangesSince(const ontology::DocumentFile& file, const ontology::Checkout& checkout,
                      ontology::Document& document) {
  if (ontology::IsRunRecord(document.name, document.bytes) || !ontology::LooksLikeResults(document.bytes))
    return;
  const std::vector<std::string> changed = checkout.change_times.ChangedSince(file.path);
  if (!changed.empty())
    document.dependencies[std::string(ontology::kChangedSinceName)] = Join(changed, std::string(1, '\0'));
}

absl::Status ErrorOf(const Problem& problem) {
  return InputError(problem.file, problem.position, problem.message);
}

// The server counts too, but only once that much has been sent.
absl::Status CheckBatchSize(const std::vector<ontology::DocumentFile>& files) {
  if (files.size() > kMaxBatchFiles) return BatchTooLarge(kMaxBatchFiles, "file");
  size_t bytes = 0;
  for (const ontology::DocumentFile& file : files) {
    std::error_code unknown;
    // A file that is too large by itself is never sent.
    if (const uintmax_t size = file_size(file.path, unknown); size <= ontology::kMaxDocumentBytes)
      bytes += size;
  }
  return bytes > kMaxBatchBytes ? BatchTooLarge(kMaxBatchBytes, "byte") : absl::OkStatus();
}

absl::Status CheckDocumentSize(const ontology::Document& document) {
  size_t bytes = document.bytes.size();
  for (const auto& [name, dependency] : document.dependencies) bytes += dependency.size();
  return bytes > ontology::kMaxDocumentBytes ? DocumentTooLarge(document.name) : absl::OkStatus();
}

}  // namespace

absl::StatusOr<Upload> Upload::Of(LocalFiles files) {
  KG_ASSIGN_OR_RETURN(ontology::FoundDocuments found, ontology::FindDocuments(files.paths, kMaxBatchFiles));
  // A folder that cannot be listed may hold declarations, and a set without them would ask for less.
  if (!found.rejected.empty()) return ErrorOf(found.rejected.front());
  KG_RETURN_IF_ERROR(CheckBatchSize(found.files));
  KG_ASSIGN_OR_RETURN(ontology::Checkout checkout,
                      ReadCheckout(found, ontology::FolderOf(files.paths), {files.build, files.branch}));
  return Upload(std::move(files), std::move(found), std::move(checkout));
}

bool Upload::has_results() const {
  return std::ranges::any_of(found_.files, [](const ontology::DocumentFile& file) {
    return !ontology::IsDeclaration(file.name) && (!file.host.empty() || ontology::IsResultFile(file.path));
  });
}

void Upload::AddAncestry(std::span<const std::string> shas, size_t commits,
                         v1::IngestOptions& options) const {
  if (!checkout_.git) return;
  for (const ontology::Commit& commit :
       checkout_.git->AllAncestry(shas, commits).value_or(std::vector<ontology::Commit>()))
    *options.add_commits() = ToProto(commit);
}

bool Upload::has_declarations() const {
  return std::ranges::any_of(found_.files, ontology::IsDeclaration, &ontology::DocumentFile::name);
}

void Upload::ReplaceEvidence(ontology::Document document) {
  std::erase_if(found_.files,
                [](const ontology::DocumentFile& file) { return !ontology::IsDeclaration(file.name); });
  replacement_ = std::move(document);
}

void Upload::DropCheckout() {
  std::erase_if(found_.files,
                [](const ontology::DocumentFile& file) { return ontology::IsDeclaration(file.name); });
  found_.has_whole_set = false;
  checkout_ = {checkout_.build};
}

void Upload::ListExpected(v1::IngestOptions& options) const {
  constexpr int kMostListed = 1000;
  options.set_lists_expected(true);
  for (const ontology::DocumentFile& file : found_.files) {
    if (ontology::IsDeclaration(file.name) || options.expected_size() == kMostListed) continue;
    v1::IngestOptions::Expected& expected = *options.add_expected();
    expected.set_name(Shortened(AsUtf8(file.name), ontology::kMaxNameBytes));
    expected.set_host(file.host.empty() ? files_.host : file.host);
  }
  if (replacement_) options.add_expected()->set_name(replacement_->name);
}

absl::Status Upload::Send(v1::IngestOptions options, const Write& write) const {
  const bool keep_going = options.keep_going();
  options.set_whole_checkout(found_.has_whole_set);
  options.set_assume_build(files_.assumed_build);
  if (checkout_.tracked_files) {
    // Most builds are within so many commits of the last one.
    constexpr size_t kFirstCommits = 32;
    AddAncestry({&checkout_.commit, 1}, kFirstCommits, options);
    if (options.commits().empty())
      return Error(absl::StatusCode::kUnavailable, "git cannot read the history of {}", checkout_.commit);
    *options.mutable_branch() = ToProto(checkout_.branch);
  }
  ListExpected(options);
  v1::IngestRequest request;
  *request.mutable_options() = std::move(options);
  bool open = write(request);
  auto declaration = checkout_.declarations.begin();
  for (size_t i = 0; open && i < found_.files.size(); ++i) {
    const ontology::DocumentFile& file = found_.files[i];
    absl::StatusOr<ontology::Document> loaded;
    const auto& document = ontology::IsDeclaration(file.name) ? * declaration++ : loaded = file.Load();
    const std::string& host = file.host.empty() ? files_.host : file.host;
    if (!document.ok()) {
      const Problem problem = Problem::From(document.status(), file.name);
      if (!keep_going || ontology::IsDeclaration(file.name)) return ErrorOf(problem);
      open = SendUnreadable(problem, host, write);
      continue;
    }
    if (loaded.ok() && files_.assumed_build.empty()) NoteChangesSince(file, checkout_, *loaded);
    KG_RETURN_IF_ERROR(CheckDependencies(*document));
    KG_RETURN_IF_ERROR(CheckDocumentSize(*document));
    open = SendDocument(*document, host, write);
    if (files_.progress) files_.progress(i + 1, found_.files.size());
  }
  if (open && checkout_.tracked_files) open = SendDocument(*checkout_.tracked_files, "", write);
  if (open && replacement_) open = SendDocument(*replacement_, "", write);
  request.mutable_commit();
  if (open) write(request);
  return absl::OkStatus();
}

}  // namespace kernelgraph::server

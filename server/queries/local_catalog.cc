// The catalog of a command on files, and of `serve PATH`.
#include "base/digest.h"
#include "base/status.h"
#include "ontology/tree/tree.h"
#include "server/files/file_watcher.h"
#include "server/files/local_project.h"
#include "server/projects/stored_files.h"
#include "server/queries/catalog.h"

namespace kernelgraph::server {
namespace {

class LocalCatalog final : public Catalog {
 public:
  absl::Status Start(const LocalFiles& files, bool watch) {
    const size_t fingerprint = watch ? Fingerprint(files.paths) : 0;
    KG_ASSIGN_OR_RETURN(LocalProject local, ReadLocalProject(files));
    if (files.probing) {
      KG_ASSIGN_OR_RETURN(ontology::HostDevices devices, RunLocalProbes(*files.probing, local));
      UseOwnDevices(std::move(devices));
    }
    std::move(local).Publish(project_, sets_);
    if (!watch) return absl::OkStatus();
    served_paths_ = files.paths;
    watcher_.emplace(project_, sets_, files, fingerprint);
    return absl::OkStatus();
  }

  absl::Status CatchUp() override { return absl::OkStatus(); }
  absl::Status CheckReady() override { return absl::OkStatus(); }
  std::vector<std::string> ProjectNames() const override { return {"default"}; }

  absl::StatusOr<Project*> ForReading(const std::string& name) override {
    if (name == "default") return &project_;
    // A client in the same tree asks for the project that its settings name now.
    KG_ASSIGN_OR_RETURN(const std::string named, ProjectOf(served_paths_));
    return name == named ? &project_ : &empty_;
  }

  absl::StatusOr<ProjectWriter*> ForWriting(const std::string& /*name*/) override {
    return absl::UnimplementedError("this server shows files, and stores nothing");
  }

  absl::StatusOr<ontology::HostDevices> Devices(const std::string& /*project*/) const override {
    return own_devices();
  }

  // Only the trees' documents can be had, whatever the name.
  absl::StatusOr<std::optional<ontology::Document>> DocumentOf(const std::string& /*project*/,
                                                               const ProjectState& /*state*/,
                                                               const std::string& /*set*/,
                                                               const std::string& document) override {
    KG_ASSIGN_OR_RETURN(const ontology::FoundDocuments found, ontology::FindDocuments(served_paths_));
    for (const ontology::DocumentFile& file : found.files) {
      if (document != file.name && !document.starts_with(file.name + "@")) continue;
      KG_ASSIGN_OR_RETURN(ontology::Document loaded, file.Load());
      if (document == file.name ||
          Sha256(loaded.bytes).starts_with(document.substr(file.name.size() + 1, kDigitsOfBytes)))
        return loaded;
    }
    return std::nullopt;
  }

  absl::StatusOr<std::vector<LogEntry>> Entries(const std::string& /*project*/, uint64_t /*after*/,
                                                int64_t /*limit*/) const override {
    return std::vector<LogEntry>();
  }

  absl::StatusOr<std::shared_ptr<const ontology::ContractVersions>> ContractVersionsOf(
      Project& /*project*/, const ProjectState& /*state*/) const override {
    return std::shared_ptr<const ontology::ContractVersions>();
  }

  const Clock& clock() const override { return Clock::System(); }
  DeclarationSets& sets() override { return sets_; }
  Log* log() const override { return nullptr; }
  Pool* pool() const override { return nullptr; }

 private:
  // Declarations cannot be read again, so none may go for lack of room.
  Cache cache_{{.bytes = SIZE_MAX}};
  DeclarationSets sets_{nullptr, cache_};
  Project project_{"default", cache_, nullptr};
  Project empty_{"", cache_, nullptr};
  std::vector<std::string> served_paths_;
  std::optional<FileWatcher> watcher_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Catalog>> Catalog::OfFiles(const LocalFiles& files, bool watch) {
  auto catalog = std::make_unique<LocalCatalog>();
  KG_RETURN_IF_ERROR(catalog->Start(files, watch));
  return catalog;
}

}  // namespace kernelgraph::server

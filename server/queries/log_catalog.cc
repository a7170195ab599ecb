// The catalog of a server with a log.
#include <atomic>
#include <map>

#include "base/status.h"
#include "server/ops/events.h"
#include "server/ops/follower.h"
#include "server/pool/pool.h"
#include "server/projects/stored_files.h"
#include "server/queries/catalog.h"

namespace kernelgraph::server {
namespace {

class LogCatalog final : public Catalog {
 public:
  LogCatalog(std::unique_ptr<Log> log, const CacheOptions& cache, Webhook* webhook)
      : log_(std::move(log)), cache_(cache), webhook_(webhook), sets_(log_.get(), cache_) {}

  absl::Status Start(const LogLocation& location, absl::Duration lease_time) {
    KG_RETURN_IF_ERROR(CatchUp());
    KG_ASSIGN_OR_RETURN(pool_, Pool::Open(*log_, lease_time));
    if (!log_->is_shared()) return absl::OkStatus();
    follower_ = std::make_unique<Follower>(location.url, [this] {
      KG_RETURN_IF_ERROR(pool_->queue.Refresh());
      return CatchUp();
    });
    return absl::OkStatus();
  }

  absl::Status CatchUp() override {
    uint64_t sequence = caught_up_to_;
    KG_ASSIGN_OR_RETURN(const std::vector<std::string> names, log_->ProjectsChangedSince(sequence));
    absl::Status status;
    for (const std::string& name : names) status.Update(Follow(name));
    if (status.ok()) caught_up_to_ = sequence;
    return status;
  }

  absl::Status CheckReady() override {
    KG_RETURN_IF_ERROR(CatchUp());
    // A database that was rewound has nothing new, so each project has to be looked at.
    for (const std::string& name : ProjectNames())
      KG_RETURN_IF_ERROR(log_->CheckStillHas(name, Known(name).head()));
    return absl::OkStatus();
  }

  std::vector<std::string> ProjectNames() const override {
    std::vector<std::string> names;
    const absl::MutexLock lock(&mutex_);
    for (const auto& [name, slot] : slots_) {
      if (slot.project.head().sequence > 0 || slot.is_damaged) names.push_back(name);
    }
    return names;
  }

  absl::StatusOr<Project*> ForReading(const std::string& name) override {
    const Log::Head before = Known(name).head();
    KG_ASSIGN_OR_RETURN(const Log::Head head, log_->HeadOf(name));
    // Only a reader that would miss something waits for the writer, and not one that it has overtaken.
    const Log::Head after = Known(name).head();
    const bool has_all = head == after || (before != after && before.sequence <= head.sequence &&
                                           head.sequence < after.sequence);
    if (!has_all) KG_RETURN_IF_ERROR((*ForWriting(name))->CatchUp());
    return &Known(name);
  }

  absl::StatusOr<ProjectWriter*> ForWriting(const std::string& name) override {
    const absl::MutexLock lock(&mutex_);
    return &slots_.try_emplace(name, name, *this).first->second.writer;
  }

  absl::StatusOr<ontology::HostDevices> Devices(const std::string& project) const override {
    if (pool_ == nullptr) return own_devices();
    // Another server may have just heard of a new driver, which makes evidence stale.
    KG_RETURN_IF_ERROR(pool_->registry.Refresh());
    return pool_->registry.Devices(project);
  }

  absl::StatusOr<std::optional<ontology::Document>> DocumentOf(const std::string& project,
                                                               const ProjectState& state,
                                                               const std::string& set,
                                                               const std::string& document) override {
    const ontology::FileEntry* entry = state.index.Find(document);
    KG_RETURN_IF_ERROR(state.index.status());
    if (entry != nullptr && entry->has_bytes()) return StoredDocumentOf(*log_, project, *entry);
    KG_ASSIGN_OR_RETURN(DeclarationDocuments declared, sets_.Documents(set));
    if (!declared.contains(document)) return std::nullopt;
    return std::move(declared[document]);
  }

  absl::StatusOr<std::vector<LogEntry>> Entries(const std::string& project, uint64_t after,
                                                int64_t limit) const override {
    return log_->Entries(project, after, limit);
  }

  absl::StatusOr<std::shared_ptr<const ontology::ContractVersions>> ContractVersionsOf(
      Project& project, const ProjectState& state) const override {
    return project.contract_archive().VersionsIn(state.index.ContractSources(), *log_);
  }

  const Clock& clock() const override { return log_->clock(); }
  DeclarationSets& sets() override { return sets_; }
  Log* log() const override { return log_.get(); }
  Pool* pool() const override { return pool_.get(); }

 private:
  struct Slot {
    Slot(const std::string& name, LogCatalog& catalog)
        : project(name, catalog.cache_, catalog.log_.get()),
          writer(project, *catalog.log_, catalog.sets_, catalog.webhook_) {}

    Project project;
    ProjectWriter writer;
    bool is_damaged = false;  // so that it is listed, although none of it could be read
  };

  // Each call for a damaged project fails, and the others go on.
  absl::Status Follow(const std::string& name) {
    absl::Status status = ForReading(name).status();
    if (!absl::IsDataLoss(status)) return status;
    KG_RETURN_IF_ERROR(log_->CheckStillHas(name, Known(name).head()));
    LogEvent(Severity::kError, "cannot read a project", {{"project", name}, {"error", MessageOf(status)}});
    const absl::MutexLock lock(&mutex_);
    slots_.try_emplace(name, name, *this).first->second.is_damaged = true;
    return absl::OkStatus();
  }

  Project& Known(const std::string& name) {
    const absl::MutexLock lock(&mutex_);
    Slot* slot = FindOrNull(slots_, name);
    return slot == nullptr ? empty_ : slot->project;
  }

  const std::unique_ptr<Log> log_;
  Cache cache_;
  Webhook* const webhook_;
  DeclarationSets sets_;
  std::unique_ptr<Pool> pool_;
  Project empty_{"", cache_, nullptr};
  mutable absl::Mutex mutex_;
  std::map<std::string, Slot> slots_ ABSL_GUARDED_BY(mutex_);
  std::atomic<uint64_t> caught_up_to_ = 0;  // in all projects
  std::unique_ptr<Follower> follower_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Catalog>> Catalog::Open(const LogLocation& location, absl::Duration lease_time,
                                                       const CacheOptions& cache, const Clock& clock,
                                                       Webhook* webhook) {
  KG_ASSIGN_OR_RETURN(std::unique_ptr<Log> log, Log::Open(location, Log::Use::kServe, clock));
  auto catalog = std::make_unique<LogCatalog>(std::move(log), cache, webhook);
  KG_RETURN_IF_ERROR(catalog->Start(location, lease_time));
  return catalog;
}

absl::StatusOr<std::unique_ptr<Catalog>> Catalog::OfFolder(const std::filesystem::path& folder) {
  KG_ASSIGN_OR_RETURN(std::unique_ptr<Log> log, Log::Open({folder}, Log::Use::kBeside));
  auto catalog = std::make_unique<LogCatalog>(std::move(log), CacheOptions(), nullptr);
  KG_RETURN_IF_ERROR(catalog->CatchUp());
  return catalog;
}

}  // namespace kernelgraph::server

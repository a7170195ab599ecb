#include "server/catalog.h"

#include "base/status.h"
#include "base/strings.h"
#include "base/text.h"
#include "server/local_probes.h"
#include "server/local_project.h"
#include "server/pool/pool.h"

namespace kernelgraph::server {

absl::StatusOr<std::string> ProjectName(const std::string& requested) {
  constexpr size_t kLongest = 200;
  if (requested.size() > kLongest || Printable(Trim(requested)) != requested) {
    return InvalidArgument(
        "a project's name is printable, has no spaces around it and at most {} bytes; found {}", kLongest,
        Quoted(requested));
  }
  return requested.empty() ? "default" : requested;
}

Catalog::Catalog(std::unique_ptr<Log> log) : log_(std::move(log)), sets_(log_.get()) {}

Catalog::~Catalog() = default;

ontology::HostDevices Catalog::Devices() const {
  return pool_ == nullptr ? local_devices_ : pool_->roster.Devices();
}

absl::StatusOr<std::unique_ptr<Catalog>> Catalog::Open(const std::filesystem::path& folder,
                                                       absl::Duration lease_time) {
  KG_ASSIGN_OR_RETURN(std::unique_ptr<Log> log, Log::Open(folder));
  KG_ASSIGN_OR_RETURN(const std::vector<std::string> names, log->Projects());
  std::unique_ptr<Catalog> catalog(new Catalog(std::move(log)));
  for (const std::string& name : names) KG_RETURN_IF_ERROR(catalog->ForWriting(name).Replay());
  catalog->pool_ = std::make_unique<Pool>(*catalog->log_, lease_time);
  KG_RETURN_IF_ERROR(catalog->pool_->roster.Load());
  KG_RETURN_IF_ERROR(catalog->pool_->queue.Load());
  return catalog;
}

absl::StatusOr<std::unique_ptr<Catalog>> Catalog::OfFiles(const LocalFiles& files) {
  KG_ASSIGN_OR_RETURN(LocalProject local, ReadLocalProject(files));
  auto state = std::make_shared<ProjectState>(ProjectState{.sequence = 1,
                                                           .evidence = std::move(local.evidence),
                                                           .current_set = "local",
                                                           .refused = std::move(local.refused)});
  std::unique_ptr<Catalog> catalog(new Catalog(nullptr));
  if (files.probing) {
    KG_ASSIGN_OR_RETURN(catalog->local_devices_,
                        RunLocalProbes(*files.probing, local.declaring, *local.declarations, *state));
  }
  catalog->sets_.Remember(state->current_set, std::move(local.declarations));
  if (local.baseline.declarations != nullptr) {
    auto bindings = std::make_shared<Bindings>();
    bindings->by_build[local.baseline.build] = "baseline";
    if (local.baseline_is_whole) bindings->whole_builds.insert(local.baseline.build);
    state->bindings = std::move(bindings);
    catalog->sets_.Remember("baseline", std::move(local.baseline.declarations));
  }
  catalog->slots_["default"].project.Publish(std::move(state));
  return catalog;
}

std::vector<std::string> Catalog::ProjectNames() const {
  std::vector<std::string> names;
  const absl::MutexLock lock(&mutex_);
  for (const auto& [name, slot] : slots_) {
    if (slot.project.State()->sequence > 0) names.push_back(name);
  }
  return names;
}

Project& Catalog::ForReading(const std::string& name) {
  const absl::MutexLock lock(&mutex_);
  Slot* slot = FindOrNull(slots_, name);
  return slot == nullptr ? empty_ : slot->project;
}

ProjectWriter& Catalog::ForWriting(const std::string& name) {
  const absl::MutexLock lock(&mutex_);
  Slot& slot = slots_[name];
  if (slot.writer == nullptr) slot.writer = std::make_unique<ProjectWriter>(name, slot.project, *log_, sets_);
  return *slot.writer;
}

}  // namespace kernelgraph::server

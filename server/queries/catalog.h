// All projects of a server, from its log; or the one project that some files make. Thread-safe.
#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <string>
#include <vector>

#include "base/clock.h"
#include "ontology/declarations/hosts.h"
#include "server/files/local_files.h"
#include "server/log/log.h"
#include "server/projects/project.h"
#include "server/projects/project_writer.h"

namespace kernelgraph::server {

class Pool;

class Catalog {
 public:
  // A worker's lease ends `lease_time` after its last heartbeat. It borrows the webhook, if there is one.
  static absl::StatusOr<std::unique_ptr<Catalog>> Open(const LogLocation& location, absl::Duration lease_time,
                                                       const CacheOptions& cache, const Clock& clock,
                                                       Webhook* webhook = nullptr);
  // The log of a folder, for one command. It has no pool, and other commands or a server may use the folder
  // meanwhile.
  static absl::StatusOr<std::unique_ptr<Catalog>> OfFolder(const std::filesystem::path& folder);
  // Reads the files, on all cores, into the project "default", and with `watch` again whenever they change.
  static absl::StatusOr<std::unique_ptr<Catalog>> OfFiles(const LocalFiles& files, bool watch = false);
  virtual ~Catalog() = default;

  // Learns all that other servers have written, to any project.
  virtual absl::Status CatchUp() = 0;
  // Whether this server could answer now. A project whose own data is damaged does not count.
  virtual absl::Status CheckReady() = 0;
  // Those that are known to have been written to, sorted.
  virtual std::vector<std::string> ProjectNames() const = 0;

  // The project with every write that any server had acknowledged, or else an error. An empty one if there
  // is none of that name.
  virtual absl::StatusOr<Project*> ForReading(const std::string& name) = 0;
  // Its state, likewise.
  absl::StatusOr<std::shared_ptr<const ProjectState>> StateOf(const std::string& name);
  // Files cannot be written to.
  virtual absl::StatusOr<ProjectWriter*> ForWriting(const std::string& name) = 0;

  // What the project's workers report; without a pool, what this machine did if it probed.
  virtual absl::StatusOr<ontology::HostDevices> Devices(const std::string& project) const = 0;
  // Without a pool: what this machine reported when it probed. No other call may be under way.
  void UseOwnDevices(ontology::HostDevices devices) { own_devices_ = std::move(devices); }
  // A file by its id, retracted or not, or a declaration of the set by its name. Absent if there is none.
  virtual absl::StatusOr<std::optional<ontology::Document>> DocumentOf(const std::string& project,
                                                                       const ProjectState& state,
                                                                       const std::string& set,
                                                                       const std::string& document) = 0;
  // These two are of the past, and files have none.
  virtual absl::StatusOr<std::vector<LogEntry>> Entries(const std::string& project, uint64_t after,
                                                        int64_t limit) const = 0;
  virtual absl::StatusOr<std::shared_ptr<const ontology::ContractVersions>> ContractVersionsOf(
      Project& project, const ProjectState& state) const = 0;

  virtual const Clock& clock() const = 0;
  virtual DeclarationSets& sets() = 0;
  // Both are null on files, and the second for a folder without a server.
  virtual Log* log() const = 0;
  virtual Pool* pool() const = 0;
  bool is_on_files() const { return log() == nullptr; }

 protected:
  const ontology::HostDevices& own_devices() const { return own_devices_; }

 private:
  ontology::HostDevices own_devices_;
};

}  // namespace kernelgraph::server

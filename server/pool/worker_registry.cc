#include "server/pool/worker_registry.h"

#include <algorithm>
#include <set>

#include "base/status.h"
#include "server/log/timestamps.h"
#include "server/pool/devices.h"

namespace kernelgraph::server {

namespace {

absl::Time LastSeen(const v1::Worker& worker) { return FromProto(worker.last_seen()); }

bool IsRetired(const v1::Worker& worker, absl::Time now) {
  return now - LastSeen(worker) > absl::Hours(30 * 24);
}

// Each kind once: a host is many machines alike.
void AddSoundDevices(const v1::Worker& worker, std::vector<ontology::HostDevice>& devices) {
  for (const v1::Worker::Device& device : worker.devices()) {
    ontology::HostDevice seen = FromProto(device);
    if (device.fault().empty() && std::ranges::count(devices, seen) == 0) devices.push_back(std::move(seen));
  }
}

}  // namespace

absl::Status WorkerRegistry::Load() {
  KG_RETURN_IF_ERROR(store_.Prepare());
  KG_ASSIGN_OR_RETURN(const std::vector<v1::Worker> saved, store_.LastOfEachMachine());
  {
    const absl::MutexLock lock(&mutex_);
    for (const v1::Worker& worker : saved) Remember(worker);
  }
  ForgetRetired();
  return Refresh();
}

void WorkerRegistry::ForgetRetired() {
  std::vector<v1::Worker> retired;
  {
    const absl::MutexLock lock(&mutex_);
    if (clock_.Steady() - last_forgetting_ < absl::Hours(1)) return;
    last_forgetting_ = clock_.Steady();
    std::map<std::pair<std::string, std::string>, absl::Time> newest;  // by host and project
    for (const auto& [place, worker] : last_) {
      absl::Time& time = newest[{worker.host(), worker.project()}];
      time = std::max(time, LastSeen(worker));
    }
    std::erase_if(last_, [&](const auto& entry) {
      const v1::Worker& worker = entry.second;
      const bool goes =
          IsRetired(worker, clock_.Now()) && LastSeen(worker) < newest[{worker.host(), worker.project()}];
      if (goes) retired.push_back(worker);
      return goes;
    });
  }
  // The next start tries again.
  for (const v1::Worker& worker : retired) store_.Forget(worker).IgnoreError();
}

absl::Status WorkerRegistry::Refresh() {
  const uint64_t begun_before = readings_begun_;
  const absl::MutexLock turn(&refresh_mutex_);
  if (readings_begun_ == begun_before) {
    ++readings_begun_;
    last_reading_ = ReadOthers();
  }
  return last_reading_;
}

absl::Status WorkerRegistry::ReadOthers() {
  std::vector<v1::Worker> saved;
  std::vector<v1::AttendRequest> heartbeats;
  if (store_.is_shared()) {
    KG_ASSIGN_OR_RETURN(saved, store_.LastOfEachMachine());
    KG_ASSIGN_OR_RETURN(heartbeats, store_.HeardElsewhere(lease_time_));
  }
  const absl::MutexLock lock(&mutex_);
  for (const v1::Worker& worker : saved) Remember(worker);
  elsewhere_.clear();
  for (const v1::AttendRequest& heartbeat : heartbeats) {
    Remember(elsewhere_[heartbeat.worker().id()] = heartbeat.worker());
    RememberLeases(heartbeat);
  }
  const absl::Time oldest = clock_.Steady() - lease_time_;
  std::erase_if(named_, [&](const auto& lease) { return lease.second < oldest; });
  return absl::OkStatus();
}

void WorkerRegistry::Remember(const v1::Worker& worker) {
  v1::Worker& last = last_[PlaceOf(worker)];
  if (LastSeen(last) <= LastSeen(worker)) last = worker;
}

void WorkerRegistry::RememberLeases(const v1::AttendRequest& heartbeat) {
  for (const std::string& lease : heartbeat.leases()) {
    absl::Time& named = named_[{heartbeat.worker().id(), lease}];
    named = std::max(
        named, clock_.Steady() - std::max(clock_.Now() - LastSeen(heartbeat.worker()), absl::ZeroDuration()));
  }
}

absl::Status WorkerRegistry::RecordHeartbeat(v1::AttendRequest heartbeat, uint64_t attendance) {
  // How far "offline since" may be off after the server itself has crashed.
  constexpr absl::Duration kSaveEvery = absl::Minutes(1);
  const absl::Time now = clock_.Now();
  v1::Worker& heard = *heartbeat.mutable_worker();
  heard.clear_online();
  bool is_due = true;
  {
    const absl::MutexLock lock(&mutex_);
    if (const Attending* entry = FindOrNull(attending_, heard.id())) {
      *heard.mutable_last_seen() = entry->worker.last_seen();
      is_due =
          heard.SerializeAsString() != entry->worker.SerializeAsString() || now - entry->saved >= kSaveEvery;
    }
    *heard.mutable_last_seen() = ToProto(now);
    RememberLeases(heartbeat);
  }
  const absl::Status saved = is_due ? store_.Save(heard) : absl::OkStatus();
  // For a lone server a full disk is no reason to turn a worker away, and the next heartbeat tries again.
  if (store_.is_shared()) KG_RETURN_IF_ERROR(saved);
  KG_RETURN_IF_ERROR(store_.Share(heartbeat, attendance));

  const absl::MutexLock lock(&mutex_);
  Attending& entry = attending_[heard.id()];
  entry.worker = last_[PlaceOf(heard)] = heard;
  entry.attendance = std::max(entry.attendance, attendance);
  if (is_due) entry.saved = saved.ok() ? now : absl::InfinitePast();
  return absl::OkStatus();
}

void WorkerRegistry::Leave(const std::string& id, uint64_t attendance) {
  v1::Worker last;
  {
    const absl::MutexLock lock(&mutex_);
    const Attending* entry = FindOrNull(attending_, id);
    if (entry == nullptr || entry->attendance != attendance) return;
    last = last_[PlaceOf(entry->worker)];
    attending_.erase(id);
  }
  // Its heartbeat runs out by itself, and of the rest only the time is new.
  store_.Withdraw(id, attendance).IgnoreError();
  store_.Save(last).IgnoreError();
  ForgetRetired();
}

const v1::Worker* WorkerRegistry::Online(const std::string& id) const {
  const v1::Worker* worker = FindOrNull(elsewhere_, id);
  const Attending* here = FindOrNull(attending_, id);
  if (here != nullptr && (worker == nullptr || LastSeen(*worker) < LastSeen(here->worker)))
    worker = &here->worker;
  return worker != nullptr && clock_.Now() - LastSeen(*worker) < lease_time_ ? worker : nullptr;
}

std::optional<v1::Worker> WorkerRegistry::Find(const std::string& id) const {
  const absl::MutexLock lock(&mutex_);
  const v1::Worker* worker = Online(id);
  return worker == nullptr ? std::nullopt : std::optional(*worker);
}

absl::Time WorkerRegistry::LastNamed(const std::string& worker_id, const std::string& lease) const {
  const absl::MutexLock lock(&mutex_);
  const absl::Time* named = FindOrNull(named_, std::pair(worker_id, lease));
  return named == nullptr ? absl::InfinitePast() : *named;
}

std::vector<v1::Worker> WorkerRegistry::Workers(const std::string& project, const std::string& host) const {
  std::vector<v1::Worker> workers = AllWorkers(project, host);
  std::erase_if(
      workers, [&](const v1::Worker& worker) { return !worker.online() && IsRetired(worker, clock_.Now()); });
  return workers;
}

std::vector<v1::Worker> WorkerRegistry::AllWorkers(const std::string& project,
                                                   const std::string& host) const {
  const auto is_wanted = [&](const v1::Worker& worker) {
    return (project.empty() || Serves(worker, project)) && (host.empty() || worker.host() == host);
  };
  std::vector<v1::Worker> workers;
  std::set<WorkerPlace> online;
  const absl::MutexLock lock(&mutex_);
  const auto add = [&](const std::string& id) {
    const v1::Worker* worker = Online(id);
    if (worker == nullptr || !is_wanted(*worker)) return;
    workers.emplace_back(*worker).set_online(true);
    online.insert(PlaceOf(*worker));
  };
  for (const auto& [id, entry] : attending_) add(id);
  for (const auto& [id, worker] : elsewhere_) {
    if (!attending_.contains(id)) add(id);
  }
  for (const auto& [place, worker] : last_) {
    if (!online.contains(place) && is_wanted(worker)) workers.push_back(worker);
  }
  std::ranges::stable_sort(workers, {}, [](const v1::Worker& worker) {
    return std::tie(worker.host(), worker.machine(), worker.id());
  });
  return workers;
}

ontology::HostDevices WorkerRegistry::Devices(const std::string& project) const {
  const std::vector<v1::Worker> workers = AllWorkers(project, "");
  std::map<std::string, const v1::Worker*> last_seen;
  const auto recency = [](const v1::Worker& worker) { return std::pair(worker.online(), LastSeen(worker)); };
  for (const v1::Worker& worker : workers) {
    const v1::Worker*& last = last_seen[worker.host()];
    if (last == nullptr || recency(worker) > recency(*last)) last = &worker;
  }
  ontology::HostDevices devices;
  for (const v1::Worker& worker : workers) {
    if (!worker.online() && last_seen[worker.host()] != &worker) continue;
    AddSoundDevices(worker, devices[worker.host()]);
  }
  return devices;
}

std::vector<ontology::HostDevice> WorkerRegistry::RecentDevices(const std::string& project,
                                                                const std::string& host,
                                                                absl::Time listening_since) const {
  std::vector<ontology::HostDevice> devices;
  for (const v1::Worker& worker : Workers(project, host)) {
    if (std::min(clock_.Steady() - listening_since, clock_.Now() - LastSeen(worker)) < lease_time_)
      AddSoundDevices(worker, devices);
  }
  return devices;
}

}  // namespace kernelgraph::server

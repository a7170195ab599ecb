#include "server/projects/project.h"

#include <algorithm>

#include "base/numbers.h"
#include "base/status.h"
#include "base/strings.h"
#include "server/projects/default_graph.h"

namespace kernelgraph::server {
namespace {

std::shared_ptr<const ProjectState> CopyForAQuestion(const ProjectState& state) {
  auto copy = std::make_shared<ProjectState>(state);
  copy->index = state.index.WithOwnStatus();
  return copy;
}

}  // namespace

Project::Project(std::string name, Cache& cache, Log* log) : name_(std::move(name)), cache_(cache) {
  if (log == nullptr) return;
  files_ = std::make_unique<FileCache>(*log, cache, name_);
  checkpoints_ = std::make_unique<Checkpoints>(*log, cache, name_);
  state_ = ProjectState::Of(std::make_shared<StoredIndex>(*log, cache, name_));
}

std::shared_ptr<const ProjectState> Project::State() const {
  const absl::MutexLock lock(&state_mutex_);
  return CopyForAQuestion(state_);
}

Log::Head Project::head() const {
  const absl::MutexLock lock(&state_mutex_);
  return state_.head();
}

void Project::Publish(ProjectState state) {
  // The old state is freed after the lock.
  const absl::MutexLock lock(&state_mutex_);
  std::swap(state_, state);
}

void Project::Pin(const ProjectState& state) {
  constexpr size_t kPinned = 64;
  const absl::MutexLock lock(&state_mutex_);
  std::erase_if(pinned_, [&](const ProjectState& pinned) { return pinned.sequence == state.sequence; });
  pinned_.push_back(state);
  if (pinned_.size() > kPinned) pinned_.pop_front();
}

std::shared_ptr<const ProjectState> Project::StateAt(uint64_t sequence) const {
  const absl::MutexLock lock(&state_mutex_);
  if (state_.sequence == sequence) return CopyForAQuestion(state_);
  const auto found = std::ranges::find(pinned_, sequence, &ProjectState::sequence);
  return found == pinned_.end() ? nullptr : CopyForAQuestion(*found);
}

ontology::Evidence Project::EvidenceOf(const ProjectState& state) const {
  return ontology::Evidence(state.index, std::bind_front(&FileCache::Read, files_.get(), /*keeps=*/true));
}

absl::Status Project::CheckRoomForAllRows(const ProjectState& state, size_t bytes_of_a_row,
                                          std::string_view advice) const {
  const ontology::Totals totals = state.index.totals();
  KG_RETURN_IF_ERROR(state.index.status());
  const size_t most = cache_.capacity_bytes() / bytes_of_a_row;
  if (totals.rows <= most) return absl::OkStatus();
  return InvalidArgument("the project has {} rows in {}, and the server's --memory has room for {}; {}",
                         WithThousands(totals.rows), Counted(totals.builds, "build"), WithThousands(most),
                         advice);
}

absl::StatusOr<graph::Snapshot> Project::Graph(DeclarationSets& sets) {
  const absl::MutexLock lock(&graph_mutex_);
  const std::shared_ptr<const ProjectState> state = State();
  const std::string key = "graph " + name_;
  auto graph = cache_.Get<DefaultGraph>(key);
  if (graph != nullptr && graph->sequence() == state->sequence) return graph->snapshot();
  // While it is made, a graph takes twice its size.
  constexpr size_t kBytesOfARowInAGraph = 2000;
  KG_RETURN_IF_ERROR(CheckRoomForAllRows(*state, kBytesOfARowInAGraph,
                                         "in place of the default graph, ask FROM kg:latest, FROM "
                                         "kg:build:SHA or FROM kg:history, or export with "
                                         "--build SHA"));
  if (graph == nullptr) graph = std::make_shared<DefaultGraph>();
  const ontology::Evidence once(state->index,
                                std::bind_front(&FileCache::Read, files_.get(), /*keeps=*/false));
  const absl::Status updated = graph->Update(state->sequence, once, sets);
  cache_.Put(key, updated.ok() ? graph : nullptr, updated.ok() ? BytesOf(graph->snapshot()) : 0);
  KG_RETURN_IF_ERROR(updated);
  return graph->snapshot();
}

}  // namespace kernelgraph::server

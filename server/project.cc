#include "server/project.h"

#include <malloc.h>

#include <algorithm>

#include "base/status.h"

namespace kernelgraph::server {

const std::string& ProjectState::SetOf(std::string_view build) const {
  const std::string* bound = FindOrNull(bindings->by_build, build);
  return bound == nullptr ? current_set : *bound;
}

std::shared_ptr<const ProjectState> Project::State() const {
  const absl::MutexLock lock(&state_mutex_);
  return state_;
}

void Project::Publish(std::shared_ptr<const ProjectState> state) {
  const absl::MutexLock lock(&state_mutex_);
  // The old state is freed with the parameter, after the lock.
  state_.swap(state);
}

void Project::Pin(const std::shared_ptr<const ProjectState>& state) {
  constexpr size_t kPinned = 64;
  const absl::MutexLock lock(&state_mutex_);
  std::erase(pinned_, state);
  pinned_.push_back(state);
  if (pinned_.size() > kPinned) pinned_.pop_front();
}

std::shared_ptr<const ProjectState> Project::StateAt(uint64_t sequence) const {
  const absl::MutexLock lock(&state_mutex_);
  if (state_->sequence == sequence) return state_;
  const auto found = std::ranges::find(pinned_, sequence, &ProjectState::sequence);
  return found == pinned_.end() ? nullptr : *found;
}

absl::StatusOr<graph::Snapshot> Project::DefaultGraph(DeclarationSets& sets) {
  const absl::MutexLock lock(&graph_mutex_);
  const std::shared_ptr<const ProjectState> state = State();
  if (state == graph_state_) return graph_;

  const bool only_grew = graph_state_ != nullptr && graph_state_->current_set == state->current_set &&
                         graph_state_->last_retraction == state->last_retraction;
  if (!only_grew) {
    KG_ASSIGN_OR_RETURN(auto declarations, sets.Get(state->current_set));
    graph_ = {};
    facts_.emplace(std::move(declarations));
  }
  const auto builds = state->evidence.builds();
  for (size_t build = 0; build < builds.size(); ++build) {
    const bool known = only_grew && build < graph_state_->evidence.builds().size();
    const ontology::ReceiptFiles& files = builds[build]->files;
    for (size_t i = known ? graph_state_->evidence.builds()[build]->files.size() : 0; i < files.size(); ++i) {
      facts_->AddFile(*files[i]);
    }
  }
  const ontology::ReceiptFiles& ledgers = state->evidence.ledgers();
  for (size_t i = only_grew ? graph_state_->evidence.ledgers().size() : 0; i < ledgers.size(); ++i)
    facts_->AddFile(*ledgers[i]);
  graph_ = facts_->Commit();
  graph_state_ = state;
  // Sorting took as much memory again as the graph, which the allocator would keep.
  if (!only_grew) malloc_trim(0);
  return graph_;
}

}  // namespace kernelgraph::server

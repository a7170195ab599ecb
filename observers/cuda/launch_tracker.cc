#include "observers/cuda/launch_tracker.h"

#include <cstdlib>
#include <span>

namespace kernelgraph::observers {
namespace {

constexpr std::string_view kUnreadGraph = "a process launched a CUDA graph whose kernels could not be read";

}  // namespace

// What one launch of an instance counts: a kernel, or a gap.
struct LaunchTracker::Step {
  CUgraphNode node;
  CUgraphNode outer;
  LaunchTable::Counter* counter;
  bool is_enabled;
};

// Its memory is malloc()'s, since there is no C++ runtime.
struct LaunchTracker::Instance {
  CUgraphExec handle = nullptr;
  Instance* next = nullptr;
  Step* first = nullptr;
  size_t count = 0;
  size_t capacity = 0;
  bool is_whole = true;

  std::span<Step> steps() const { return {first, count}; }

  void Add(const Step& step) {
    if (count == capacity) {
      void* const larger = std::realloc(first, (2 * capacity + 8) * sizeof(Step));
      is_whole = is_whole && larger != nullptr;
      if (larger == nullptr) return;
      first = static_cast<Step*>(larger);
      capacity = 2 * capacity + 8;
    }
    first[count++] = step;
  }

  // The driver demands the same structure of a graph that replaces all or part of an instance. Later calls
  // still name the first graph's nodes, and those stay switched as they were.
  void TakeKernels(Instance& other, CUgraphNode outer) {
    size_t taken = 0;
    for (Step& step : steps()) {
      if (outer != nullptr && step.outer != outer) continue;
      if (taken < other.count) step.counter = other.first[taken].counter;
      ++taken;
    }
    is_whole = is_whole && other.is_whole && taken == other.count;
  }
};

// Holds the lock, and the link in the list that points to a handle's instance or to null.
class LaunchTracker::Held {
 public:
  Held(LaunchTracker& tracker, CUgraphExec handle) : mutex_(tracker.mutex_) {
    pthread_mutex_lock(&mutex_);
    link_ = &tracker.instances_[reinterpret_cast<uintptr_t>(handle) % tracker.instances_.size()];
    while (*link_ != nullptr && (*link_)->handle != handle) link_ = &(*link_)->next;
  }
  Held(const Held&) = delete;
  ~Held() { pthread_mutex_unlock(&mutex_); }

  Instance*& instance() const { return *link_; }
  std::span<Step> steps() const { return *link_ != nullptr ? (*link_)->steps() : std::span<Step>(); }

 private:
  pthread_mutex_t& mutex_;
  Instance** link_;
};

LaunchTable::Counter* LaunchTracker::Gap(std::string_view reason) {
  return &table_.CounterOf({LaunchTable::Kind::kGap, reason});
}

LaunchTable::Counter* LaunchTracker::CounterOf(const char* symbol) {
  const std::string_view device = driver_.CurrentDevice();
  if (symbol == nullptr || device.empty()) return Gap("the CUDA driver did not name a kernel or its device");
  return &table_.CounterOfLaunches(symbol, device);
}

void LaunchTracker::KernelLaunched(const char* symbol) { ++*CounterOf(symbol); }

void LaunchTracker::ReadNode(CUgraphNode node, CUgraphNode outer, Instance& instance) {
  CUgraphNodeType type{};
  CUDA_KERNEL_NODE_PARAMS kernel{};
  CUgraph child = nullptr;
  if (driver_.get_node_type(node, &type) != CUDA_SUCCESS) {
    instance.is_whole = false;
  } else if (type == CU_GRAPH_NODE_TYPE_KERNEL) {
    const bool is_known = driver_.get_kernel_node(node, &kernel) == CUDA_SUCCESS;
    instance.Add({node, outer, CounterOf(is_known ? SymbolOf(kernel) : nullptr), true});
  } else if (type == CU_GRAPH_NODE_TYPE_GRAPH) {
    driver_.get_child_graph(node, &child);
    Read(child, outer, instance);
  } else if (type == CU_GRAPH_NODE_TYPE_CONDITIONAL) {
    instance.Add({node, outer, Gap("a process launched a CUDA graph with a conditional node"), true});
  }
}

void LaunchTracker::Read(CUgraph graph, CUgraphNode outer, Instance& instance) {
  size_t count = 0;
  if (graph == nullptr || driver_.get_nodes(graph, nullptr, &count) != CUDA_SUCCESS)
    instance.is_whole = false;
  if (count == 0) return;
  // NOLINTNEXTLINE(bugprone-sizeof-expression): these are handles.
  auto* const nodes = static_cast<CUgraphNode*>(std::calloc(count, sizeof(CUgraphNode)));
  if (nodes != nullptr && driver_.get_nodes(graph, nodes, &count) == CUDA_SUCCESS) {
    for (CUgraphNode node : std::span(nodes, count))
      ReadNode(node, outer != nullptr ? outer : node, instance);
  } else {
    instance.is_whole = false;
  }
  std::free(nodes);
}

void LaunchTracker::Instantiated(CUgraphExec handle, CUgraph graph) {
  Destroyed(handle);
  auto* const instance = static_cast<Instance*>(std::malloc(sizeof(Instance)));
  if (instance == nullptr) return;
  *instance = {.handle = handle};
  Read(graph, nullptr, *instance);
  Held(*this, handle).instance() = instance;
}

void LaunchTracker::Updated(CUgraphExec handle, CUgraph graph) { ChildReplaced(handle, nullptr, graph); }

void LaunchTracker::ChildReplaced(CUgraphExec handle, CUgraphNode node, CUgraph child) {
  Instance other;
  Read(child, node, other);
  if (const Held held(*this, handle); held.instance() != nullptr) held.instance()->TakeKernels(other, node);
  std::free(other.first);
}

void LaunchTracker::KernelReplaced(CUgraphExec handle, CUgraphNode node, const char* symbol) {
  LaunchTable::Counter* const counter = CounterOf(symbol);
  for (const Held held(*this, handle); Step & step : held.steps()) {
    if (step.node == node) step.counter = counter;
  }
}

void LaunchTracker::Switched(CUgraphExec handle, CUgraphNode node, bool is_enabled) {
  for (const Held held(*this, handle); Step & step : held.steps()) {
    if (step.node == node) step.is_enabled = is_enabled;
  }
}

void LaunchTracker::GraphLaunched(CUgraphExec handle) {
  const Held held(*this, handle);
  if (held.instance() == nullptr || !held.instance()->is_whole) return table_.NoteGap(kUnreadGraph);
  for (const Step& step : held.steps()) {
    if (step.is_enabled) ++*step.counter;
  }
}

void LaunchTracker::Destroyed(CUgraphExec handle) {
  const Held held(*this, handle);
  if (Instance* const instance = held.instance()) {
    held.instance() = instance->next;
    std::free(instance->first);
    std::free(instance);
  }
}

}  // namespace kernelgraph::observers

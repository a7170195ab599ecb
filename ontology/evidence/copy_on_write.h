// For values whose copies share nearly all with their original.
#pragma once

#include <memory>

namespace kernelgraph::ontology {

// The value itself if nobody else has it, and else a private copy in its place. Whoever shares it from
// another thread has to keep it for as long as this copy is changed.
template <typename Value>
Value& Writable(std::shared_ptr<const Value>& shared) {
  if (shared.use_count() != 1)
    shared = shared == nullptr ? std::make_shared<Value>() : std::make_shared<Value>(*shared);
  return const_cast<Value&>(*shared);
}

}  // namespace kernelgraph::ontology

#include "ontology/evidence/file.h"

#include <fmt/format.h>

#include "base/string_map.h"

namespace kernelgraph::ontology {

const std::string& EvidenceFile::HostOf(const std::string& device) const {
  const std::string* other = FindOrNull(observations().placement.hosts_by_device, device);
  return other == nullptr ? *given_host : *other;
}

EvidenceFile EvidenceFile::WithOnly(std::span<const uint64_t> names) const {
  const Observations& all = observations();
  Observations some{{},         all.origins,    all.revisions, all.support, all.placement,
                    all.commit, all.may_repeat, all.ran,       all.launches};
  for (size_t index = 0; index < all.rows.size(); ++index) {
    if (!std::ranges::binary_search(names, StableHash(all.rows[index].name))) continue;
    Observation& row = some.rows.emplace_back(all.rows[index]);
    // Or it would keep all the others alive.
    if (row.test != nullptr) row.test = std::make_shared<TestResult>(*row.test);
    some.indexes.push_back(index);
  }
  return {*this, std::move(some), warnings};
}

size_t RowRef::index() const {
  const Observations& all = file->observations();
  const size_t own = observation - all.rows.data();
  return all.indexes.empty() ? own : all.indexes[own];
}

uint64_t Combined(uint64_t hash, uint64_t more) {
  const std::array both = {hash, more};
  return StableHash({reinterpret_cast<const char*>(both.data()), sizeof(both)});
}

std::string RowRef::Place() const { return fmt::format("{} row {}", file->id, index()); }

RunId RunIdOf(std::string_view measured) { return static_cast<RunId>(StableHash(measured) | 1); }

}  // namespace kernelgraph::ontology

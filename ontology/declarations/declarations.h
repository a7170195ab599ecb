// What has to be proven: one set of declaration documents, read and put together.
#pragma once

#include <absl/time/civil_time.h>

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "base/problem.h"
#include "base/string_map.h"
#include "graph/store.h"
#include "kernels/environment.h"
#include "ontology/declarations/kernel.h"

namespace kernelgraph::graph::shacl {
class Shapes;
}

namespace kernelgraph::ontology {

// A host is a class of machines. Rows that name another device or back end do not count for it.
struct HostClass {
  std::string device;  // a shell pattern; empty fits any
  std::string backend;

  // What a row or device does not state, it fits.
  bool Fits(const kernels::Environment& seen) const;
};

struct Waiver {
  std::string kernel;          // the id of a kernel or contract
  std::string host;            // empty covers all
  std::optional<Check> check;  // absent covers all
  std::string reason;
  absl::CivilDay expires;  // the last day, in UTC, on which it holds
  NamePatterns tests;      // if there are any, it covers only these tests or benchmarks, and not their cell

  // "all checks", "timing", or its tests.
  std::string Extent() const;
  bool Covers(const std::string& its_kernel, const std::string& its_host, Check its_check) const {
    return kernel == its_kernel && (host.empty() || host == its_host) &&
           check.value_or(its_check) == its_check;
  }
};

// New names of kernels, tests and benchmarks, by their old ones.
using Renames = std::map<std::string, std::string>;

// An entry fits a whole name, or its start up to a `/` or a `.`.
std::string Renamed(const Renames& renames, const std::string& name);

struct Declarations {
  // All that the RDF documents state.
  graph::Snapshot graph;

  std::vector<Kernel> kernels;                         // sorted by id
  std::vector<DeclaredContract> contracts;             // likewise
  std::shared_ptr<const graph::shacl::Shapes> shapes;  // null if the settings name none
  std::map<std::string, std::string> shape_digests;    // of their files, by name
  // Absent if no document lists hosts, which the v1 facts tell from an empty list.
  std::optional<std::set<std::string>> required_hosts;
  std::map<std::string, HostClass> host_classes;
  Thresholds thresholds;
  std::vector<Waiver> waivers;

  std::set<std::string> inventory;  // its patterns

  // Without an inventory: the kernel functions in the checkout's tracked files that no declaration covers,
  // sorted by id. Absent if those files are not known.
  std::optional<std::vector<Kernel>> undeclared;

  std::string settings_file;                 // its name; may be empty
  std::vector<std::string> main_branches;    // patterns; empty by default
  std::string repository_url;                // its page on the web; may be empty
  std::vector<std::string> unrelated_files;  // beside the default ones
  NamePatterns unrelated_tests;
  Renames renamed;
  StringSet owned_files;  // which `sources` or a probe names

  std::optional<int64_t> expected_manifests;
  int64_t manifests = 0;

  // A rejected document adds nothing, and no gate is proven while there is one.
  std::vector<Problem> rejected;
  std::vector<Problem> warnings;

  // Indexes into `kernels`, by every name that a row may use.
  StringMap<std::vector<size_t>> kernels_by_row_name;
  StringMap<std::vector<size_t>> kernels_by_function;
  std::multimap<uint64_t, size_t> contracts_by_revision;

  std::span<const size_t> KernelsNamedByRow(std::string_view name) const;
  std::span<const size_t> KernelsWithFunction(std::string_view name) const;
  // The contracts whose revision a row carries.
  std::vector<const DeclaredContract*> ContractsAt(std::string_view revision) const;
  // The kernel or contract with this id, or else all kernels with this name, or else all such contracts.
  // Unresolved kernels are found too.
  std::vector<const Declared*> Find(std::string_view id_or_name) const;
  // Each of these is null if there is none with the id.
  const Kernel* KernelWithId(std::string_view id) const;
  const DeclaredContract* ContractWithId(std::string_view id) const;
  const Declared* WithId(std::string_view id) const;
  // The kernels, and then the contracts.
  std::vector<const Declared*> All() const;
  // Into `kernels`; absent for a contract too.
  std::optional<size_t> IndexOf(std::string_view id) const;
  // The kernel's own, else the project's. It may be empty.
  const std::set<std::string>& HostsOf(const Kernel& kernel) const;
  // Whether the kernel has a cell of that check there. Where no host is declared, --host may name any.
  bool Requires(const Kernel& kernel, Check check, const std::string& host) const;

  // Empty if there are no kernels.
  std::string NearestName(std::string_view name) const;
  // The message for a name or pattern that finds nothing.
  std::string NoSuchKernel(std::string_view name) const;

  // The entries of `renamed` that the earlier declarations lack. Those may be null.
  Renames RenamedSince(const Declarations* earlier) const;
  // The keys of all kernels' `accepted_slowdowns`.
  std::shared_ptr<const StringSet> AcceptedSlowdowns() const;

  // Lists add up, so that no document can shrink what another requires.
  void RequireHosts(const std::set<std::string>& hosts);
};

}  // namespace kernelgraph::ontology

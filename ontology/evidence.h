// All receipts of a project, by build.
//
// Immutable, and safe to share between threads. A later value shares nearly all with the one it was
// made from, and the cost of adding a file or of finding a build's rows does not grow with the rows
// of other builds.
#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/string_map.h"
#include "ontology/receipt.h"

namespace kernelgraph::ontology {

using ReceiptFiles = std::vector<std::shared_ptr<const ReceiptFile>>;

class Evidence {
 public:
  struct Build {
    std::string sha;
    ReceiptFiles files;
    size_t retracted_files = 0;
  };

  // A witness, and where its build stands in builds().
  struct Sighting {
    RowRef row;
    size_t build = 0;
  };

  // Of the witnesses with one kernel name on one host: that of the newest build, overall and among
  // those that speak to each check.
  struct Newest {
    Sighting any;
    Sighting parity;
    Sighting timing;
    Sighting registers;
  };
  using NewestByKernel = StringMap<Newest>;

  Evidence With(const ReceiptFiles& files) const;
  // Makes a build known before it has receipts.
  Evidence WithBuild(const std::string& sha) const;
  // Builds keep their places. This takes time in proportion to all rows.
  Evidence Without(const absl::flat_hash_set<const ReceiptFile*>& files) const;

  // Oldest first, by when each was first heard of, so a late upload does not make a build new again.
  std::span<const std::shared_ptr<const Build>> builds() const { return builds_; }
  std::optional<size_t> FindBuild(std::string_view sha) const;

  // In the order in which they came.
  const ReceiptFiles& ledgers() const { return ledgers_; }

  // Whether any file is a result file. The index below has their rows under the names of the results.
  bool has_results() const { return has_results_; }

  const StringMap<std::shared_ptr<const NewestByKernel>>& newest_by_host() const { return newest_; }
  const Newest* FindNewest(std::string_view host, std::string_view kernel_name) const;

  // The build that a user means: a known one, any full sha, or the only known sha that starts so.
  absl::StatusOr<std::string> ResolveBuild(std::string_view wanted) const;

 private:
  std::vector<std::shared_ptr<const Build>> builds_;
  ReceiptFiles ledgers_;
  bool has_results_ = false;
  StringMap<std::shared_ptr<const NewestByKernel>> newest_;
};

}  // namespace kernelgraph::ontology

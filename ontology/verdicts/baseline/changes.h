// A change must not quietly weaken the gate that judges it.
//
// These make it weaker:
// - A kernel, check, required host, entry, claim or pattern that is gone, also of `inventory`; a first
//   `inventory`; fewer `sources`, or a kernel's first.
// - A looser threshold, `max_registers`, claim, `device` or `backend`, and shapes that have changed.
// - A probe with a looser tolerance, a narrower range of sizes, a higher `align`, another `reference`, a new
//   `ranks` or `order: any`, a laxer `scratch`, or a new `sanitize: {none: REASON}`.
// - A probe that has lost a variant, size, parameter, `fill`, fixed case, sanitizer, non-finite value, timed
//   size or cold cache, even if it has gained another.
// - A probe with a new `where`, another `derived`, `holds`, `count`, `env` or `setup`, or that has lost its
//   `strides`, `may_alias`, `teardown` or `returns: status`.
// - A probe whose timing baseline is new, gone or another, or has changed in a file, option or launch that
//   the kernel does not share.
// - A new or longer waiver, and a new exemption, `not_applicable` or `allow_skip`.
// - A new entry under `accepted_slowdowns`, `unrelated`, `renamed` or `main_branch`, and `sources` or a probe
//   that claims a file which was no kernel's.
// - A baseline whose declarations are not known, as when its checkout is this very folder.
#pragma once

#include <fmt/format.h>

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "kernels/manifest/manifest.h"
#include "ontology/declarations/check.h"
#include "ontology/verdicts/gate_options.h"

namespace kernelgraph::ontology {

// The cells that a change may turn into passes. One that only excuses or removes cells has no checks here.
struct Extent {
  std::set<Check> checks;
  std::vector<std::string> hosts;  // none covers all
};

struct Weakening {
  std::string subject;  // a kernel's or contract's id, or words for what else has changed
  std::string text;
  Extent extent;

  std::string ToString() const { return text.empty() ? subject : subject + ": " + text; }
};

class ChangeList {
 public:
  // Both hold for what is said from now on.
  void SetSubject(std::string subject) { subject_ = std::move(subject); }
  void SetExtent(Extent extent) { extent_ = std::move(extent); }
  const std::string& subject() const { return subject_; }

  template <typename... Args>
  void Say(fmt::format_string<Args...> format, Args&&... args) {
    changes_.push_back({subject_, fmt::format(format, std::forward<Args>(args)...), extent_});
  }

  // An absent limit allows all. `sign` is 1 for an upper limit, and -1 for a lower.
  void CompareLimit(std::string_view name, std::optional<double> old, std::optional<double> now,
                    int sign = 1) {
    if (old && !now) Say("`{}` was {}, and is gone", name, *old);
    if (old && now && sign * *now > sign * *old) Say("`{}` is loosened from {} to {}", name, *old, *now);
  }

  std::vector<Weakening>& changes() { return changes_; }

 private:
  std::string subject_;
  Extent extent_;
  std::vector<Weakening> changes_;
};

// Each way in which `declarations` may let pass what those of the options' baseline would not, for the
// kernels that the options' patterns select. What cannot be shown to be as strict is listed.
std::vector<Weakening> FindWeakenings(const Declarations& declarations, const Evidence& evidence,
                                      const GateOptions& options);

// In probe_changes.cc.
// Adds each way in which `now` may try less, or allow more.
void CompareProbes(const kernels::Manifest& old, const kernels::Manifest& now, ChangeList& list);

}  // namespace kernelgraph::ontology

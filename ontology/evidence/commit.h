// What git and CI say of a build, and what its gate said.
#pragma once

#include <absl/time/time.h>

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace kernelgraph::ontology {

struct Commit {
  std::string sha;
  std::vector<std::string> parents;
  std::string author;
  std::string subject;
  absl::Time time;  // when it was committed
};

// What a commit was checked out as.
struct Branch {
  // The API and the log have these numbers too.
  enum class Kind : uint8_t {
    kOther = 1,
    kPullRequest,
    kMergeQueue,
    kMain,
    kShownMain,  // it fits the first of `main_branch`
  };

  std::string name;  // empty if the checkout was detached
  Kind kind = Kind::kOther;
  // Only its own settings make it a main branch, so it is none until a gate accepts that change.
  bool awaits_acceptance = false;
  std::string target;  // the branch that a pull request is for; may be empty

  bool is_main() const { return kind >= Kind::kMain && !awaits_acceptance; }
  bool operator==(const Branch&) const = default;
};

enum class Verdict : uint8_t { kProven, kFailed, kUnproven };

// A whole gate: how it was asked, so that every view can ask the same, and what it said.
struct RecordedGate {
  struct Flags {
    std::string baseline;  // as it was named, or `none`; empty if it was to be found
    bool accept_changes = false;
    bool fresh = false;
    bool undeclared = false;
    std::string default_host;
    std::map<std::string, std::string> shapes;  // by their files' names

    bool operator==(const Flags&) const = default;
  };

  // How many of a host's cells blocked.
  struct Host {
    std::string name;  // empty for the checks of whole kernels
    uint32_t failed = 0;
    uint32_t unproven = 0;
    uint32_t new_ones = 0;  // of both kinds: neither inherited nor flaky
  };

  Flags flags;
  std::string found_baseline;         // empty if there was none
  std::vector<std::string> blockers;  // those that only its caller knew of
  Verdict verdict = Verdict::kUnproven;
  std::vector<std::string> changes;  // how it was weaker than at the baseline
  std::vector<Host> hosts;

  // Of the log's entry.
  uint64_t sequence = 0;
  absl::Time time;
  std::string writer;
  std::string token;
};

}  // namespace kernelgraph::ontology

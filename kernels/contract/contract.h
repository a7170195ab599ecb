// A kernel contract: one `fkc` block of a `*.fkc.md` file. docs/contracts.md describes the format.
#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/problem.h"
#include "kernels/contract/contract_revision.h"

namespace kernelgraph::kernels {

inline constexpr std::string_view kContractSuffix = ".fkc.md";
inline constexpr size_t kMaxContractFileBytes = size_t{4} << 20;

// As `precision` and the ledger spell them.
inline constexpr std::string_view kBitStable = "bit_stable_on_same_hardware";
inline constexpr std::string_view kMaxUlp = "max_ulp";
inline constexpr std::string_view kMaxRelative = "max_relative";
inline constexpr std::string_view kMaxAbsolute = "max_absolute";

struct Contract {
  struct Operand {
    std::string name;
    std::vector<std::string> dtypes;  // of an input: those listed, or else those of its class
    std::string dtype_rule;           // of an output
  };

  struct Claim {
    std::string_view name;        // one of the four above
    std::optional<double> bound;  // absent for kBitStable
  };

  struct Cost {
    std::string flops;
    std::string bytes_moved;
    std::string kind;  // `class`
    std::string provenance;
  };

  std::string file;
  std::string name;
  Position position;
  // False for a description that is no kernel.
  bool registrable = true;

  std::string provider;
  // The block's own, or else the provider's.
  std::string backend;
  std::string kernel_source;

  std::string op;  // `op_kind` or `fused_op`
  std::string entry_point;
  std::string determinism;
  std::string blurb;
  bool lists_inputs = false;  // if only as `[]`
  std::vector<Operand> inputs;
  std::vector<Operand> outputs;
  Cost cost;
  std::vector<Claim> claims;

  HashedFields hashed;
  uint64_t revision = 0;

  std::string Id() const { return file + '#' + name; }
  // Of all inputs together, in upper case.
  std::set<std::string> AcceptedDtypes() const;
  // Null if it does not claim that.
  const Claim* FindClaim(std::string_view claim) const;
};

struct ContractFile {
  std::vector<Contract> contracts;  // in the file's order, with distinct names
  std::vector<Problem> warnings;
};

// `bytes` are a file as it was saved. Any fault is an InputError().
absl::StatusOr<ContractFile> ReadContracts(std::string_view file, std::string_view bytes);

}  // namespace kernelgraph::kernels

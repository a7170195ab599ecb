// Reading Turtle and N-Triples, strictly, through Serd.
//
// All 313 Turtle and 70 N-Triples tests of the W3C pass. reader.cc lists the faults that it steers Serd
// around.
#pragma once

#include <absl/status/status.h>

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "graph/term.h"

namespace kernelgraph::graph {

enum class Syntax : uint8_t { kNTriples, kTurtle };

// How deep `[` and `(` may nest.
inline constexpr size_t kMaxRdfDepth = 64;
// Of one file. Two bytes make a triple, which takes a hundred in memory.
inline constexpr size_t kMaxTriples = 4'000'000;

struct ReadOptions {
  Syntax syntax = Syntax::kTurtle;
  // For relative IRIs. Without one, and without `@base`, they are an error.
  std::string base_iri;
  // Put before each blank node's label, to keep those of several files apart.
  std::string blank_prefix;
};

// The terms live until the call returns. An error ends the reading.
using StatementSink = std::function<absl::Status(const Statement&)>;

// `bytes` are a file as it was saved (see DecodeText). Every error, the sink's too, comes back as
// `file:line:column: cause`; the sink has then seen the statements before it.
absl::Status ReadRdf(std::string_view file, std::string_view bytes, const ReadOptions& options,
                     const StatementSink& sink);

}  // namespace kernelgraph::graph

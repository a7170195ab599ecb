#pragma once

#include <fmt/core.h>

#include <array>
#include <stdexcept>

#include "graph/reader.h"
#include "graph/sparql/values/value.h"
#include "graph/store.h"
#include "graph/writer.h"

namespace kernelgraph::graph::sparql {

inline constexpr std::array<Prefix, 2> kTestPrefixes = {{{"", "urn:"}, {"xsd", kXsdNamespace}}};

// From Turtle with those prefixes. The first is the default graph, the second `:g1` and so on.
inline Snapshot LoadGraphs(const std::vector<std::string>& turtles) {
  Transaction transaction;
  for (size_t i = 0; i < turtles.size(); ++i) {
    const TermId name = i == 0 ? TermId() : transaction.Intern(Term::Iri(fmt::format("urn:g{}", i)));
    const std::string text =
        fmt::format("@prefix : <urn:> . @prefix xsd: <{}> . {}", kXsdNamespace, turtles[i]);
    const absl::Status read = ReadRdf("data", text, {}, [&](const Statement& statement) {
      transaction.Add(statement, name);
      return absl::OkStatus();
    });
    if (!read.ok()) throw std::runtime_error(read.ToString());
  }
  return std::move(transaction).Commit();
}

}  // namespace kernelgraph::graph::sparql

// Results in the W3C's formats, handed on in pieces.
#pragma once

#include "graph/sparql/engine.h"
#include "graph/writer.h"

namespace kernelgraph::graph::sparql {

enum class ResultFormat : uint8_t { kJson, kXml, kCsv, kTsv, kTurtle, kNTriples, kRdfXml };

// The last three formats are for triples, and the others for solutions.
bool Suits(ResultFormat format, Form form);

struct WriteOptions {
  ResultFormat format = ResultFormat::kJson;
  std::span<const Prefix> prefixes;  // for Turtle
};

// InvalidArgument if the format does not suit the result or cannot hold
// a character of it: XML has no place for most control characters.
absl::Status CheckWritable(const Result& result, ResultFormat format);

// For a result that CheckWritable() passes. The standard leaves ASK in CSV and TSV open; it is the line
// `true` or `false`. In CSV a string that a spreadsheet would take for a formula gets an apostrophe before
// it.
absl::Status WriteResult(const Result& result, const WriteOptions& options, const TextSink& sink);

}  // namespace kernelgraph::graph::sparql

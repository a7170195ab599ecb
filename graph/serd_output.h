// Internal to the writers: an owner for Serd's writer.
#pragma once

#include <serd/serd.h>

#include <memory>
#include <span>
#include <string>

#include "graph/reader.h"
#include "graph/term.h"

namespace kernelgraph::graph {

class SerdOutput {
 public:
  // Turtle starts with its prefixes.
  SerdOutput(Syntax syntax, std::span<const Prefix> prefixes);
  SerdOutput(const SerdOutput&) = delete;
  SerdOutput& operator=(const SerdOutput&) = delete;

  // Turtle's short forms are sound only for some lexical forms, but Serd goes by the datatype alone:
  // it would write `"1"^^xsd:boolean` as the integer 1. And it writes rdf:nil as `()`, even as a predicate or
  // a datatype. Write() takes care of such statements.
  static bool WouldBeMisspelled(const Statement& statement);

  void Write(const Statement& statement);
  // Closes the last statement of Turtle.
  void Finish() { serd_writer_finish(writer_.get()); }

  // What was written so far; the caller may take it.
  std::string& text() { return text_; }
  SerdWriter* writer() { return writer_.get(); }

 private:
  void Declare(const Prefix& prefix);

  Syntax syntax_;
  std::string text_;
  std::unique_ptr<SerdEnv, decltype(&serd_env_free)> environment_;
  std::unique_ptr<SerdWriter, decltype(&serd_writer_free)> writer_;
};

}  // namespace kernelgraph::graph

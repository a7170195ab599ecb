// Where a result stands in its file, for people who want to read it there.
#pragma once

#include <optional>
#include <string>

#include "ontology/formats/document.h"

namespace kernelgraph::ontology {

struct ResultPlace {
  std::string file;  // among the files of a run; empty if it is the document itself
  // Counted from 1; 0 if the file spells the result's name in no one place.
  uint32_t first_line = 0;
  uint32_t last_line = 0;
  std::string element;  // of JUnit XML, indented
};

// Absent unless the document is a result file or a run, and has so many results.
std::optional<ResultPlace> PlaceOfResult(const Document& document, size_t index);

}  // namespace kernelgraph::ontology

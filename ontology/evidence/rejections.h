// Which rejected files are still missed, and what may come in their place.
#pragma once

#include <string_view>
#include <vector>

#include "ontology/evidence/index.h"

namespace kernelgraph::ontology {

// Whether a sound file with this header takes the place of the rejected one.
bool StandsIn(const FileHeader& file, const FileEntry& rejected);

// The same, for an EvidenceFile or a FileEntry that may not be sound.
template <typename File>
bool MakesGood(const File& file, const FileEntry& rejected) {
  return file.rejection() == nullptr && StandsIn(file, rejected);
}

// Those of a build that no later file of it has made good.
std::vector<const FileEntry*> OpenRejections(const EvidenceIndex& index, std::string_view build);

}  // namespace kernelgraph::ontology

// An upload that was refused or broke off. Nothing of it is stored, but it may have had the failure; so each
// of its files leaves a note in its build, which blocks that until the file is sent again.
//
// Rows that AddRows refuses leave one note, which any later evidence for the build lifts. Results that come
// with other sources than the build has are not its own, and leave none. While a build has the note of a
// broken or unreadable file, each verdict that takes in the build is unproven, and its `export` and `query`
// name the file and exit with 3.
#pragma once

#include <string>
#include <vector>

#include "kernelgraph/v1/ingest.pb.h"
#include "ontology/evidence/index.h"
#include "server/access/caller.h"
#include "server/projects/admit.h"

namespace kernelgraph::server {

struct LostUpload {
  struct File {
    std::string name;
    std::string host;    // that it was given for
    std::string build;   // that it names itself; may be empty
    std::string digest;  // of its bytes, if they came whole and could be read
    std::string fault;   // if it was itself rejected
  };

  static std::vector<File> FilesOf(const Batch& batch);

  v1::IngestOptions options;
  uint64_t began_after = 0;  // the project's sequence then
  std::vector<File> files;
  std::string cause;
};

// The notes that it leaves. There is none for a file that its build has, or got meanwhile.
std::vector<AdmittedFile> NotesOf(const LostUpload& upload, const access::Caller& caller,
                                  const ontology::EvidenceIndex& index);

// The ids of the notes that these files lift. One that the project had already lifts only that of unseen
// bytes.
std::vector<ontology::FileId> NotesLiftedBy(const std::vector<AdmittedFile>& files,
                                            const std::string& named_build, const access::Caller& caller,
                                            const ontology::EvidenceIndex& index);

}  // namespace kernelgraph::server

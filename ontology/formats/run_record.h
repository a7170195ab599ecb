// `run.json`: the record of one run, which names its result files with their digests (see docs/runs.md).
//
// Those files are the document's dependencies, so a run is stored, counted and retracted as a whole.
//
// Every key is required:
// - `schema`: kernelgraph-run/v1.
// - `name`: that of --name, or "". `command`: its words, with *** for values that look secret.
// - `variables`: those that tell shards apart, and as PWD the folder if it is not the project's root.
// - `build`, `host`, `machine`: their names. `started`, `ended`: times in UTC.
// - `devices`: the `device`, `backend` and `driver` of each that is of the host's class.
// - `end`: `exit_code`, `signal` and `cancelled_by`, each 0 for none; `sources_changed`;
//   `failure_exit_codes`; `hiding_flags`; `stopping_flags`; why it is `incomplete`, and which program is
//   `outdated`, each "" for none.
// - `files`: the SHA-256 of each result file, by its name.
// - `launches`: each `function`, with its `backend`, `device` and `count`.
// - `observed`: the back ends of which every launch would have shown. `unobserved`: why not, for each other.
#pragma once

#include <absl/status/statusor.h>

#include <map>
#include <string>
#include <string_view>

#include "base/json.h"
#include "ontology/evidence/run.h"
#include "ontology/formats/document.h"
#include "ontology/formats/results/formats.h"

namespace kernelgraph::ontology {

inline constexpr std::string_view kRunRecordName = "run.json";

// By its name and content. One that was cut off, or is of a later version, still is.
bool IsRunRecord(std::string_view name, std::string_view bytes);

// Its name is FOLDER/run.json, with a folder that no other run has. `files` are by plain names.
Document WriteRunRecord(const Run& run, const Launches& launches, std::map<std::string, std::string> files);

struct RunRecord {
  Run run;
  Launches launches;
  // Of all its files. Those that passed are in doubt if the run has a flaw.
  ResultFile results;
};

// It is an error if the document's dependencies are not exactly the files that it names. A file that is there
// and cannot be read, as after a crash, is a flaw of the run: the failures in the others still count.
absl::StatusOr<RunRecord> ReadRunRecord(const Document& document);

}  // namespace kernelgraph::ontology

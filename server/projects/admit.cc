#include "server/projects/admit.h"

#include <algorithm>

#include "base/digest.h"
#include "base/status.h"
#include "base/strings.h"
#include "base/text.h"
#include "ontology/evidence/build_name.h"
#include "ontology/evidence/rejections.h"
#include "ontology/formats/evidence_reader.h"
#include "ontology/formats/placement.h"
#include "server/access/rules.h"
#include "server/projects/stored_files.h"

namespace kernelgraph::server {
namespace {

class Admission {
 public:
  explicit Admission(const ontology::EvidenceIndex& index) : index_(index) {}

  // Its id is its name, or NAME@DIGEST if another version has that.
  void Add(ontology::EvidenceFile file, Blob blob, Blob files_blob = {}) {
    AdmittedFile admitted{.address = AddressOf(ToStored(file, blob.digest))};
    admitted.blob = std::move(blob);
    admitted.files_blob = std::move(files_blob);
    const std::string& version = admitted.address.version;
    const std::string versioned = VersionedName(file.name, admitted.address);
    // A rejected file leaves the plain name to the one that comes in its place. The last is for versions that
    // only start alike.
    const std::array ids = {file.rejection() == nullptr ? file.name : versioned, versioned,
                            file.name + '@' + version};
    const auto* same = std::ranges::find(ids, version, [&](const std::string& id) { return VersionOf(id); });
    if (same == ids.end()) {
      file.id =
          *std::find_if(ids.begin(), ids.end() - 1, [&](const std::string& id) { return !VersionOf(id); });
      versions_[file.id] = version;
    } else {
      file.id = *same;
      const ontology::FileEntry* known = index_.Find(file.id);
      admitted.outcome = known != nullptr && known->is_retracted && !known->is_pruned
                             ? AdmittedFile::Outcome::kRetracted
                             : AdmittedFile::Outcome::kUnchanged;
    }
    admitted.file = std::make_shared<ontology::EvidenceFile>(std::move(file));
    files_.push_back(std::move(admitted));
  }

  // How many files of each name were stored for the build, retracted ones too, or were sent again after a
  // loss.
  StringMap<size_t> CountSound(const std::string& build) const {
    StringMap<size_t> counts;
    for (const AdmittedFile& admitted : files_) {
      if (admitted.outcome == AdmittedFile::Outcome::kAdded && admitted.file->build == build)
        ++counts[admitted.file->name];
    }
    for (const ontology::FileEntry* entry : index_.AllFilesOf(build))
      counts[entry->name] +=
          entry->has_bytes() || (entry->is_retracted && entry->rejected && entry->rejected->was_lost) ? 1 : 0;
    return counts;
  }

  std::vector<AdmittedFile> TakeFiles() && { return std::move(files_); }

 private:
  // Absent if the id is free.
  std::optional<std::string_view> VersionOf(const ontology::FileId& id) const {
    if (const std::string* version = FindOrNull(versions_, id)) return *version;
    if (const ontology::FileEntry* entry = index_.Find(id); entry != nullptr && !entry->is_pruned)
      return entry->address.version;
    return std::nullopt;
  }

  const ontology::EvidenceIndex& index_;
  StringMap<std::string> versions_;  // of the files that are added, by id
  std::vector<AdmittedFile> files_;
};

void KeepRejected(const Batch& batch, const AdmitOptions& options, Admission& admission) {
  StringMap<size_t> sound = admission.CountSound(options.build);
  for (const auto& [problem, host, was_lost, was_unseen] : batch.rejected) {
    if (options.takes_ledgers && ontology::IsLedgerName(problem.file)) continue;
    const std::string reason = Printable(
        was_lost && problem.message.starts_with(problem.file) ? problem.message : problem.ToString());
    // A file that breaks in the same way once more, after a sound one made it good, has to block again.
    const size_t count = sound[problem.file];
    admission.Add({{.name = problem.file,
                    .build = options.build,
                    .build_assumed = true,
                    .given_host = host.empty() ? options.host_of_rejected : host},
                   ontology::RejectedFile{.reason = reason, .was_lost = was_lost, .was_unseen = was_unseen}},
                  {Sha256(count == 0 ? reason : fmt::format("{} {}", count, reason))});
  }
}

absl::Status CheckHostsOfFile(const access::Caller& caller, const ontology::EvidenceFile& file,
                              const ontology::EvidenceIndex& index) {
  const auto require = [&](const std::string& host, std::string_view what) {
    return access::RequireHost(caller, host, fmt::format("{} {}", Quoted(file.name), what));
  };
  if (file.build.empty()) return require("", "is a ledger, which is of");
  for (const auto& origin : file.observations().origins)
    KG_RETURN_IF_ERROR(require(origin->host, "has a row of"));
  // A result file may have no rows, and still say what a host supports.
  if (!file.given_host.value_or("").empty()) KG_RETURN_IF_ERROR(require(*file.given_host, "is given for"));
  for (const auto& [device, host] : file.observations().placement.hosts_by_device)
    KG_RETURN_IF_ERROR(require(host, "has a device of"));
  // A sound file lifts the block that a rejected one of its name has put on the build.
  for (const ontology::FileEntry* rejected : OpenRejections(index, file.build)) {
    if (MakesGood(file, *rejected))
      KG_RETURN_IF_ERROR(require(*rejected->given_host, "would stand in for a refused file of"));
  }
  return absl::OkStatus();
}

}  // namespace

ontology::EvidenceIndex WithBuildsOf(const Batch& batch, ontology::EvidenceIndex index) {
  for (const Batch::File& file : batch.files) index.AddBuild(file.read.build);
  return index;
}

std::vector<AdmittedFile> Admit(Batch& batch, const AdmitOptions& options,
                                const ontology::Declarations& declarations,
                                const ontology::EvidenceIndex& index) {
  const std::string assumed = ontology::NormalBuild(options.assumed_build);
  const std::string& measured =
      assumed.empty() || assumed == ontology::CommitOfScratch(options.build) ? options.build : assumed;
  // The checkout is that of the build, and says nothing of another's sources.
  const ontology::Circumstances circumstances{
      measured, options.has_checkout && !measured.empty() && measured == options.build,
      options.build_of_runs.value_or(measured)};
  Admission admission(index);
  ontology::RowOwners owners(declarations);
  for (auto& [file, blob, files_blob] : std::exchange(batch.files, {})) {
    MoveToScratch(file, options.build);
    const absl::Status placed =
        file.given_host ? PlaceResults(file, circumstances, declarations, owners) : absl::OkStatus();
    if (!placed.ok()) {
      batch.rejected.push_back({Problem::From(placed, file.name), *file.given_host});
    } else if (options.takes_ledgers || !file.build.empty()) {
      admission.Add(std::move(file), std::move(blob), std::move(files_blob));
    }
  }
  if (options.keeps_rejected && !options.build.empty()) KeepRejected(batch, options, admission);
  return std::move(admission).TakeFiles();
}

void AddToIndex(const std::vector<AdmittedFile>& admitted, ontology::EvidenceIndex& index) {
  std::vector<ontology::EvidenceIndex::NewFile> added;
  for (const AdmittedFile& each : admitted) {
    if (each.outcome == AdmittedFile::Outcome::kAdded) added.push_back({each.file, each.address});
  }
  index.Add(added);
}

absl::Status CheckHostsOf(const access::Caller& caller, const std::vector<AdmittedFile>& files,
                          const ontology::EvidenceIndex& index) {
  if (caller.token.host().empty()) return absl::OkStatus();
  for (const AdmittedFile& admitted : files) {
    // A checkout may hold what other hosts have sent already.
    if (admitted.outcome == AdmittedFile::Outcome::kAdded || admitted.file->rejection() != nullptr)
      KG_RETURN_IF_ERROR(CheckHostsOfFile(caller, *admitted.file, index));
  }
  return absl::OkStatus();
}

}  // namespace kernelgraph::server

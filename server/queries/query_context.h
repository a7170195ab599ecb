// What every query about a project starts from: one moment of it, a scope, and a page.
#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include <google/protobuf/message.h>

#include <algorithm>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/status.h"
#include "kernelgraph/v1/query.pb.h"
#include "ontology/verdicts/gate.h"
#include "server/queries/catalog.h"

namespace kernelgraph::server {

struct PageToken {
  uint64_t sequence = 0;  // of the state that the first page came from
  uint64_t offset = 0;

  // The empty token is the start.
  static absl::StatusOr<PageToken> Parse(const std::string& token);
  std::string ToString() const;
};

size_t PageSize(uint32_t requested);

// The part of a list from the token on. It sets the response's next_page_token.
template <typename Item, typename Response>
std::span<Item> PageFrom(PageToken token, std::vector<Item>& items, uint32_t page_size, Response& response) {
  const std::span<Item> rest = std::span(items).subspan(std::min(token.offset, items.size()));
  const size_t size = std::min(PageSize(page_size), rest.size());
  if (size < rest.size())
    response.set_next_page_token(PageToken{token.sequence, token.offset + size}.ToString());
  return rest.first(size);
}

// For a list of which no state is kept.
template <typename Item, typename Request, typename Response>
absl::StatusOr<std::span<Item>> PageOf(std::vector<Item>& items, const Request& request, Response& response) {
  KG_ASSIGN_OR_RETURN(const PageToken token, PageToken::Parse(request.page_token()));
  return PageFrom(token, items, request.page_size(), response);
}

// Whether a filter, which allows all if it is empty, allows the value.
template <typename Filter, typename Value>
bool Allows(const Filter& filter, const Value& value) {
  return filter.empty() || std::find(filter.begin(), filter.end(), value) != filter.end();
}

inline constexpr std::string_view kNoBaseline = "none";

// A build that a reader means: as EvidenceIndex::ResolveBuild(), or else the newest on a branch of that name.
absl::StatusOr<std::string> ResolveBuildOrBranch(const ontology::EvidenceIndex& index,
                                                 const std::string& wanted);

// The scope of one build, or if `build` is empty, of the newest.
v1::Scope ScopeOfBuild(const std::string& build);

class QueryContext {
 public:
  // Only to look things up: it knows nothing of the build's history, and so cannot judge it.
  static absl::StatusOr<QueryContext> OpenToList(Catalog& catalog, const std::string& project,
                                                 const v1::Scope& scope, const std::string& page_token);
  // To judge as the build's recorded gate did, if it has one.
  static absl::StatusOr<QueryContext> Open(Catalog& catalog, const std::string& project,
                                           const v1::Scope& scope, const std::string& page_token);
  // With all that the request asks in the options.
  static absl::StatusOr<QueryContext> Open(Catalog& catalog, const v1::GateRequest& request);
  // For another build at the same moment, as its recorded gate judged it. Its selection of kernels and checks
  // is ours. Whether a test failed needs no baseline, and to find that of an old build takes time.
  absl::StatusOr<QueryContext> OfBuild(const std::string& build, bool with_baseline = true) const;

  // Null if the scope is no build, or one that is not known.
  const ontology::Build* build() const { return state_->index.BuildCalled(options_.scope.build); }
  // Those by which it is judged, with the baseline in full.
  const ontology::RecordedGate::Flags& flags() const { return flags_; }

  // Where its page begins.
  size_t offset() const { return offset_; }
  const std::string& project_name() const { return project_name_; }
  Project& project() const { return *project_; }
  const ProjectState& state() const { return *state_; }
  const ontology::Evidence& evidence() const { return *evidence_; }
  const std::shared_ptr<const ontology::Declarations>& declarations() const { return declarations_; }
  const std::string& set_digest() const { return origin_.set; }
  // With the scope, the hosts' devices, today's date and the files that could not be read.
  const ontology::GateOptions& options() const { return options_; }

  // A build without a set uses the one that was bound last, whose revisions say nothing of
  // its sources.
  absl::Status CheckOwnSources() const;
  // Those of the declarations, and those of the build that have not been made good.
  std::vector<Problem> RejectedFiles() const;

  // No answer may be given unless this is OK once it is made.
  absl::Status status() const { return state_->index.status(); }

  // Of the declarations and the evidence, by these options or by others.
  absl::StatusOr<ontology::Report> Judge(const ontology::GateOptions& options) const;

  // The part of the whole answer that this page has. It sets the response's next_page_token.
  template <typename Item, typename Response>
  std::span<Item> Page(std::vector<Item>& items, uint32_t page_size, Response& response) const {
    const std::span<Item> page = PageFrom({state_->sequence, offset_}, items, page_size, response);
    if (!response.next_page_token().empty()) project_->Pin(*state_);
    return page;
  }

 private:
  absl::Status UseScope(const v1::Scope& scope);
  absl::Status UseSet(const std::string& digest);
  // Unless `anew`, those of the build's recorded gate are added to the flags.
  absl::Status UseFlags(ontology::RecordedGate::Flags flags, bool anew);

  // These are in query_baseline.cc.
  absl::StatusOr<std::shared_ptr<const ontology::Lineage>> LineageOf(
      const ontology::Build* build, const ontology::Declarations& declarations) const;
  absl::Status NameBaseline(const std::string& wanted);
  absl::Status UseFoundBaseline(const ontology::Build* found);
  absl::Status CompleteBaseline();

  Catalog* catalog_ = nullptr;
  ontology::RecordedGate::Flags flags_;
  std::string project_name_;
  ontology::BuildDeclarations origin_;  // of declarations_
  Project* project_ = nullptr;
  std::shared_ptr<const ProjectState> state_;
  std::optional<ontology::Evidence> evidence_;
  std::shared_ptr<const ontology::Declarations> declarations_;
  ontology::GateOptions options_;
  bool keeps_verdict_ = false;  // that of format 3
  size_t offset_ = 0;
};

// Each item of a filter is tried on every kernel, cell or job, so one request could keep a thread for hours.
//
// That no list of names or enum values in the request is too long.
absl::Status CheckLists(const google::protobuf::Message& request);

}  // namespace kernelgraph::server

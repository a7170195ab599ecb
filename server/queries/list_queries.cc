#include <ranges>

#include "base/status.h"
#include "kernels/manifest/manifest.h"
#include "ontology/declarations/vocabulary.h"
#include "ontology/evidence/build_name.h"
#include "ontology/evidence/history.h"
#include "server/access/rules.h"
#include "server/log/timestamps.h"
#include "server/projects/stored_history.h"
#include "server/queries/convert.h"
#include "server/queries/queries.h"
#include "server/queries/query_context.h"

namespace kernelgraph::server {
namespace {

v1::ListBuildsResponse::Build DescribeBuild(const ontology::Build& build,
                                            const ontology::EvidenceIndex& index) {
  v1::ListBuildsResponse::Build message;
  message.set_sha(build.name);
  message.set_declarations(build.declarations.set);
  message.set_receipt_files(build.contents.files - build.contents.rejected_files);
  message.set_rows(build.contents.rows);
  for (const std::string& host : build.contents.hosts) {
    if (!host.empty()) message.add_hosts(host);
  }
  if (build.commit != nullptr) *message.mutable_commit() = ToProto(*build.commit);
  for (const ontology::Branch& branch : build.branches) *message.add_branches() = ToProto(branch);
  message.set_on_main(index.IsOnMain(build.name));
  message.set_retracted(build.IsRetracted());
  if (build.gate == nullptr) return message;
  v1::ListBuildsResponse::Gate& gate = *message.mutable_gate();
  const std::string& named = build.gate->flags.baseline;
  gate.set_verdict(ToProto(build.gate->verdict));
  gate.set_baseline(named.empty() || named == kNoBaseline ? build.gate->found_baseline : named);
  gate.set_accept_changes(build.gate->flags.accept_changes);
  *gate.mutable_time() = ToProto(build.gate->time);
  gate.set_writer(build.gate->writer);
  gate.set_token(build.gate->token);
  for (const auto& [name, failed, unproven, new_ones] : build.gate->hosts) {
    v1::ListBuildsResponse::Gate::Host& host = *gate.add_hosts();
    host.set_host(name);
    host.set_failed_cells(failed);
    host.set_unproven_cells(unproven);
    host.set_new_cells(new_ones);
  }
  return message;
}

v1::ListLogResponse::Entry Summary(const LogEntry& entry) {
  v1::ListLogResponse::Entry message;
  message.set_sequence(entry.sequence);
  *message.mutable_time() = ToProto(entry.time);
  message.set_writer(entry.writer);
  message.set_token(entry.token);
  for (const storage::Receipts& receipts : entry.change.added()) {
    if (receipts.refusal().empty()) message.add_added(receipts.label());
  }
  *message.mutable_retracted() = entry.change.retraction().labels();
  message.set_retraction_reason(entry.change.retraction().reason());
  message.set_declarations(entry.change.binding().set_digest());
  for (const std::string& build :
       {entry.change.binding().build(), entry.change.placing().build(), entry.change.gate().build()}) {
    if (!build.empty()) message.set_build(build);
  }
  message.set_verdict(static_cast<v1::Verdict>(entry.change.gate().verdict()));
  return message;
}

}  // namespace

absl::StatusOr<v1::ListKernelsResponse> Answer(Catalog& catalog, const v1::ListKernelsRequest& request) {
  KG_RETURN_IF_ERROR(CheckLists(request));
  KG_ASSIGN_OR_RETURN(
      const QueryContext context,
      QueryContext::Open(catalog, request.project(), ScopeOfBuild(request.build()), request.page_token()));
  ontology::GateOptions options = context.options();
  options.kernels = {request.kernels().begin(), request.kernels().end()};
  std::vector<const ontology::Declared*> kernels = context.declarations()->All();
  std::erase_if(kernels, [&](const ontology::Declared* kernel) {
    const auto is_tag = [&](const std::string& tag) { return kernel->tags.contains(tag); };
    return !options.Selects(*kernel) || !std::all_of(request.tags().begin(), request.tags().end(), is_tag);
  });
  if (!request.families().empty()) {
    options.families = {request.families().begin(), request.families().end()};
    KG_ASSIGN_OR_RETURN(const StringSet family,
                        SelectFamilies(*context.declarations(), context.evidence(), options));
    std::erase_if(kernels, [&](const ontology::Declared* kernel) { return !family.contains(kernel->id); });
  }
  v1::ListKernelsResponse response;
  for (const ontology::Declared* kernel : context.Page(kernels, request.page_size(), response)) {
    *response.add_kernels() = ToProto(*kernel, *context.declarations());
  }
  return response;
}

absl::StatusOr<v1::ListBuildsResponse> Answer(Catalog& catalog, const v1::ListBuildsRequest& request) {
  KG_ASSIGN_OR_RETURN(const QueryContext context,
                      QueryContext::OpenToList(catalog, request.project(), {}, request.page_token()));
  const ontology::EvidenceIndex& index = context.state().index;
  v1::ListBuildsResponse response;
  // A page's token has the place of its first build.
  const auto list = [&](const ontology::Build& build) {
    if (build.is_pruned || !(request.host().empty() || build.contents.hosts.contains(request.host())))
      return true;
    if (static_cast<size_t>(response.builds_size()) < PageSize(request.page_size())) {
      *response.add_builds() = DescribeBuild(build, index);
      return true;
    }
    response.set_next_page_token(PageToken{context.state().sequence, build.place}.ToString());
    context.project().Pin(context.state());
    return false;
  };
  if (request.head_case() != v1::ListBuildsRequest::HEAD_NOT_SET) {
    const ontology::Build* build = context.offset() > 0 ? index.BuildAt(context.offset()) : nullptr;
    if (build == nullptr && request.has_branch()) {
      build = TipOf(index, request.branch());
    } else if (build == nullptr) {
      KG_ASSIGN_OR_RETURN(const std::string head, ResolveBuildOrBranch(index, request.ancestors_of()));
      build = index.BuildCalled(head);
    }
    // Clients say what the parents are, so nothing rules out a circle.
    for (size_t left = index.totals().builds; build != nullptr && left > 0 && list(*build); --left)
      build = BuildBefore(index, *build);
  } else if (request.name().empty()) {
    index.VisitBuilds(ontology::Order::kDown, list, context.offset());
  } else if (const ontology::Build* named = index.BuildCalled(ontology::NormalBuild(request.name()))) {
    list(*named);
  }
  KG_RETURN_IF_ERROR(context.status());
  return response;
}

absl::StatusOr<v1::ListProjectsResponse> AnswerCall(const Call& call,
                                                    const v1::ListProjectsRequest& request) {
  KG_RETURN_IF_ERROR(call.catalog.CatchUp());
  // Projects are never removed, so the last name of a page serves as its token.
  v1::ListProjectsResponse response;
  for (const std::string& name : call.caller.Seen(call.catalog.ProjectNames())) {
    if (name <= request.page_token()) continue;
    if (static_cast<size_t>(response.projects_size()) == PageSize(request.page_size())) {
      response.set_next_page_token(*response.projects().rbegin());
      break;
    }
    response.add_projects(name);
  }
  return response;
}

absl::StatusOr<v1::ListLogResponse> Answer(Catalog& catalog, const v1::ListLogRequest& request) {
  KG_ASSIGN_OR_RETURN(const std::string project, ProjectName(request.project()));
  KG_ASSIGN_OR_RETURN(PageToken token, PageToken::Parse(request.page_token()));
  KG_ASSIGN_OR_RETURN(const auto state, catalog.StateOf(project));
  if (request.page_token().empty()) token.sequence = state->sequence;
  v1::ListLogResponse response;

  const auto limit = static_cast<int64_t>(PageSize(request.page_size()));
  KG_ASSIGN_OR_RETURN(const std::vector<LogEntry> entries, catalog.Entries(project, token.offset, limit));
  for (const LogEntry& entry : entries) {
    if (entry.sequence <= token.sequence) *response.add_entries() = Summary(entry);
  }
  if (!entries.empty() && entries.back().sequence < token.sequence) {
    response.set_next_page_token(PageToken{token.sequence, entries.back().sequence}.ToString());
  }
  return response;
}

absl::StatusOr<v1::DescribeKernelResponse> Answer(Catalog& catalog,
                                                  const v1::DescribeKernelRequest& request) {
  KG_ASSIGN_OR_RETURN(
      const QueryContext context,
      QueryContext::OpenToList(catalog, request.project(), ScopeOfBuild(request.build()), ""));
  const ontology::Declarations& declarations = *context.declarations();
  if (declarations.WithId(request.kernel()) == nullptr)
    return Error(absl::StatusCode::kNotFound, "{}", declarations.NoSuchKernel(request.kernel()));

  v1::DescribeKernelResponse response;
  const ontology::Kernel* kernel = declarations.KernelWithId(request.kernel());
  if (kernel == nullptr) return response;
  const std::string prefix = ontology::InstanceIri("contract", "");
  for (const std::string& iri : kernel->contract_iris) {
    // An id is encoded alike in every kind of IRI.
    response.add_contracts(iri.starts_with(prefix) ? ontology::SymbolId(ontology::InstanceIri("symbol", "") +
                                                                        iri.substr(prefix.size()))
                                                   : iri);
  }
  const auto is_known = [](ontology::Claim claim) { return claim.affirmed || claim.denied; };
  if (is_known(kernel->unsafe_free)) response.set_unsafe_free(!kernel->unsafe_free.denied);
  if (is_known(kernel->bounds_checked)) response.set_bounds_checked(!kernel->bounds_checked.denied);
  if (kernel->probe != nullptr) {
    response.set_manifest(kernel->probe->name);
    response.set_signature(ToString(kernel->probe->signature()));
    response.set_safety_notes(kernel->probe->safety_notes);
    response.set_reference_source(kernel->probe->reference.value_or(""));
  }
  return response;
}

}  // namespace kernelgraph::server

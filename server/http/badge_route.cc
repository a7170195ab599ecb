// The verdict as an image, for a README.
//
// A public badge takes no parameters but `project`, `build` and `checks`. Any other that is denied reads
// `private`, with the status 401 or 403.
#include <absl/strings/ascii.h>

#include <algorithm>

#include "base/status.h"
#include "server/access/rules.h"
#include "server/http/messages.h"
#include "server/http/routes.h"
#include "server/queries/queries.h"

namespace kernelgraph::server::http {
namespace {

// A green says nothing unless one can see which build has earned it. Of its name, only what needs no escape.
std::string LabelFor(std::string build) {
  constexpr size_t kShown = 8;
  build.resize(std::min(build.size(), kShown));
  std::ranges::replace_if(
      build, [](char c) { return !absl::ascii_isalnum(c) && c != '.' && c != '-'; }, '_');
  return build.empty() ? "kernels" : "kernels " + build;
}

Response Badge(const std::string& label, std::string_view word, std::string_view colour) {
  const size_t label_width = 7 * label.size() + 6;
  const size_t word_width = 7 * word.size();
  const size_t box_width = word_width + 12;
  return {
      .content_type = "image/svg+xml",
      .body = fmt::format(
          R"svg(<svg xmlns="http://www.w3.org/2000/svg" width="{total}" height="20" role="img" aria-label="{label}: {word}">
<title>{label}: {word}</title>
<clipPath id="round"><rect width="{total}" height="20" rx="3"/></clipPath>
<g clip-path="url(#round)"><rect width="{left}" height="20" fill="#444d56"/><rect x="{left}" width="{box}" height="20" fill="{colour}"/></g>
<g fill="#fff" font-family="Verdana,DejaVu Sans,sans-serif" font-size="11" text-anchor="middle">
<text x="{label_middle}" y="14">{label}</text><text x="{middle}" y="14">{word}</text></g>
</svg>
)svg",
          fmt::arg("total", label_width + box_width), fmt::arg("left", label_width),
          fmt::arg("box", box_width), fmt::arg("middle", label_width + box_width / 2), fmt::arg("word", word),
          fmt::arg("colour", colour), fmt::arg("label", label), fmt::arg("label_middle", label_width / 2))};
}

constexpr std::string_view kGrey = "#6e7781";

Response ErrorBadge() { return Badge(LabelFor(""), "error", kGrey); }

absl::StatusOr<Response> BadgeOfGate(Catalog& catalog, const Parameters& parameters) {
  v1::GateRequest request;
  KG_RETURN_IF_ERROR(FillRequest(parameters, request));
  KG_RETURN_IF_ERROR(FillDefaultScope(catalog, request));
  KG_ASSIGN_OR_RETURN(const JudgedGate judged, JudgeGate(catalog, request));
  // A project that nothing was ever sent to is most likely mistyped.
  if (judged.context.state().sequence == 0) return ErrorBadge();
  const v1::GateResponse& gate = judged.gate;
  const std::string label = LabelFor(gate.scope().build()) + (gate.partial() ? " in part" : "");
  if (gate.verdict() == v1::VERDICT_PROVEN) return Badge(label, "proven", "#1a7f37");
  return gate.verdict() == v1::VERDICT_FAILED ? Badge(label, "failed", "#cf222e")
                                              : Badge(label, "unproven", "#9a6700");
}

Response ShowBadge(Catalog& catalog, const Parameters& parameters) {
  // With status 200 even so: on an error, an image proxy may show its last copy.
  return BadgeOfGate(catalog, parameters).value_or(ErrorBadge());
}

Response DeniedBadge(const absl::Status& why) {
  if (!absl::IsUnauthenticated(why) && !absl::IsPermissionDenied(why)) return ErrorBadge();
  Response denial = Badge(LabelFor(""), "private", kGrey);
  denial.status = HttpStatusOf(why.code());
  return denial;
}

// With other parameters, anyone could find out which kernels and hosts there are.
bool IsPublic(const Request& request, const std::vector<std::string>& public_projects) {
  const auto is_harmless = [](const auto& parameter) {
    return parameter.first == "project" || parameter.first == "build" || parameter.first == "branch" ||
           parameter.first == "checks";
  };
  return std::ranges::count(public_projects, ProjectName(request.Parameter("project")).value_or("")) > 0 &&
         std::ranges::all_of(request.parameters, is_harmless);
}

}  // namespace

void AddBadgeRoute(Catalog& catalog, const std::vector<std::string>& public_projects, Routes& routes) {
  const auto deny = [&catalog, public_projects](const Request& request, const absl::Status& why) {
    const bool is_about_token = absl::IsUnauthenticated(why) || absl::IsPermissionDenied(why);
    return is_about_token && IsPublic(request, public_projects) ? ShowBadge(catalog, request.parameters)
                                                                : DeniedBadge(why);
  };
  routes.push_back({.path = "/badge.svg",
                    .audience = Audience::kReader,
                    .summary = "The verdict of QueryService.Gate, as an image",
                    .handle =
                        [&catalog, deny](const Request& request) {
                          const absl::Status allowed =
                              access::RequireProject(request.caller, request.Parameter("project"));
                          return allowed.ok() ? ShowBadge(catalog, request.parameters)
                                              : deny(request, allowed);
                        },
                    .deny = deny});
}

}  // namespace kernelgraph::server::http

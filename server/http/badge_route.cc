// The verdict as an image, for a README.
#include "base/status.h"
#include "server/http/messages.h"
#include "server/http/routes.h"
#include "server/rpc/queries.h"

namespace kernelgraph::server::http {
namespace {

// Every word is ours, so nothing has to be escaped.
Response Badge(std::string_view word, std::string_view colour) {
  constexpr size_t kLabelWidth = 54;
  const size_t word_width = 7 * word.size();
  const size_t box_width = word_width + 12;
  return {
      .content_type = "image/svg+xml",
      .body = fmt::format(
          R"svg(<svg xmlns="http://www.w3.org/2000/svg" width="{total}" height="20" role="img" aria-label="kernels: {word}">
<title>kernels: {word}</title>
<clipPath id="round"><rect width="{total}" height="20" rx="3"/></clipPath>
<g clip-path="url(#round)"><rect width="{left}" height="20" fill="#444d56"/><rect x="{left}" width="{box}" height="20" fill="{colour}"/></g>
<g fill="#fff" font-family="Verdana,DejaVu Sans,sans-serif" font-size="11" text-anchor="middle">
<text x="27" y="14">kernels</text><text x="{middle}" y="14">{word}</text></g>
</svg>
)svg",
          fmt::arg("total", kLabelWidth + box_width), fmt::arg("left", kLabelWidth),
          fmt::arg("box", box_width), fmt::arg("middle", kLabelWidth + box_width / 2), fmt::arg("word", word),
          fmt::arg("colour", colour))};
}

absl::StatusOr<Response> BadgeOfGate(Catalog& catalog, const Parameters& parameters) {
  v1::GateRequest request;
  KG_RETURN_IF_ERROR(FillRequest(parameters, request));
  KG_RETURN_IF_ERROR(FillDefaultScope(catalog, request));
  request.add_list_hosts("\n");  // no host has this name, so no cell is listed
  KG_ASSIGN_OR_RETURN(const v1::GateResponse gate, Answer(catalog, request));
  if (gate.verdict() == v1::VERDICT_PROVEN && gate.exit_code() == 0) return Badge("proven", "#1a7f37");
  return gate.verdict() == v1::VERDICT_FAILED ? Badge("failed", "#cf222e") : Badge("unproven", "#9a6700");
}

}  // namespace

void AddBadgeRoute(Catalog& catalog, Routes& routes) {
  routes.push_back({.path = "/badge.svg",
                    .summary = "The verdict of QueryService.Gate, as an image",
                    .handle = [&catalog](const Request& request) {
                      // With status 200 even so: on an error, an image proxy may show its last copy.
                      return BadgeOfGate(catalog, request.parameters).value_or(Badge("error", "#6e7781"));
                    }});
}

}  // namespace kernelgraph::server::http

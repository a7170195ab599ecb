// The dashboard's pages and files, which server/dashboard builds. They hold no data, and so need no token.
#include <absl/strings/str_replace.h>

#include <span>

#include "base/digest.h"
#include "base/embedded_file.h"
#include "server/http/routes.h"

namespace kernelgraph::server::http {

std::span<const EmbeddedFile> DashboardFiles();

namespace {

// No inline script or style, nothing from elsewhere, and no way to turn text into markup.
constexpr const char* kPagePolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'";

const char* TypeOfAsset(std::string_view name) {
  if (name.ends_with(".js")) return "text/javascript; charset=utf-8";
  if (name.ends_with(".css")) return "text/css; charset=utf-8";
  return name.ends_with(".svg") ? "image/svg+xml" : "text/plain; charset=utf-8";
}

Route AssetRoute(const EmbeddedFile& file) {
  return {.path = "/assets/" + std::string(file.name),
          .audience = Audience::kAnyone,
          .summary = "A file of the dashboard",
          .handle = [file, tag = '"' + Sha256(file.bytes) + '"'](const Request& request) {
            const bool cached = request.Header("if-none-match") == tag;
            return Response{.status = cached ? 304 : 200,
                            .content_type = TypeOfAsset(file.name),
                            .body = std::string(cached ? "" : file.bytes),
                            .headers = {{"Cache-Control", "no-cache"}, {"ETag", tag}}};
          }};
}

}  // namespace

void AddDashboardRoutes(int grpc_port, Routes& routes) {
  for (const EmbeddedFile& file : DashboardFiles()) {
    if (file.name != "index.html") {
      routes.push_back(AssetRoute(file));
      continue;
    }
    const Response page{
        .content_type = "text/html; charset=utf-8",
        .body = absl::StrReplaceAll(std::string(file.bytes), {{"@GRPC_PORT@", std::to_string(grpc_port)}}),
        .headers = {{"Content-Security-Policy", kPagePolicy}}};
    for (const char* path : {"/", "/kernel", "/document", "/compare", "/coverage", "/hosts", "/query"}) {
      routes.push_back({.path = path,
                        .audience = Audience::kAnyone,
                        .summary = "A page of the dashboard",
                        .handle = [page](const Request& /*request*/) { return Response(page); }});
    }
  }
}

}  // namespace kernelgraph::server::http

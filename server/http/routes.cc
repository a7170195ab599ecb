#include "server/http/routes.h"

namespace kernelgraph::server::http {

Routes AllRoutes([[maybe_unused]] Catalog& catalog) {
  Routes routes = {{.path = "/healthz",
                    .summary = "Says that the server is up",
                    .handle = [](const Request& /*request*/) { return Response{.body = "ok\n"}; }}};
  return routes;
}

}  // namespace kernelgraph::server::http

#include "server/http/routes.h"

namespace kernelgraph::server::http {

Routes AllRoutes(Catalog& catalog, SparqlEndpoint& sparql, int grpc_port) {
  Routes routes = {{.path = "/healthz",
                    .summary = "Says that the server is up",
                    .handle = [](const Request& /*request*/) { return Response{.body = "ok\n"}; }}};
  AddApiRoutes(catalog, routes);
  AddBadgeRoute(catalog, routes);
  AddSparqlRoute(sparql, routes);
  AddDashboardRoutes(grpc_port, routes);
  return routes;
}

}  // namespace kernelgraph::server::http

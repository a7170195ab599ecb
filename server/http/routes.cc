#include "server/http/routes.h"

namespace kernelgraph::server::http {

Routes AllRoutes(Catalog& catalog, SparqlEndpoint& sparql, const Readiness& readiness,
                 const Requests& requests, int grpc_port) {
  Routes routes;
  AddOperationsRoutes(catalog, readiness, requests, routes);
  AddApiRoutes(catalog, routes);
  AddBadgeRoute(catalog, routes);
  AddSparqlRoute(sparql, routes);
  AddDashboardRoutes(grpc_port, routes);
  return routes;
}

}  // namespace kernelgraph::server::http

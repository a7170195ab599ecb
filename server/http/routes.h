// Every route of the HTTP port, in groups of a file each. The handlers borrow the catalog.
#pragma once

#include "server/http/route.h"

namespace kernelgraph::server {
class Catalog;
}

namespace kernelgraph::server::http {

Routes AllRoutes(Catalog& catalog);

}  // namespace kernelgraph::server::http

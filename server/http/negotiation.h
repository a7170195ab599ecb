// Content negotiation (RFC 9110, section 12.5.1).
#pragma once

#include <string>
#include <string_view>

namespace kernelgraph::server::http {

// In lower case, and without parameters such as the charset.
std::string MediaTypeOf(std::string_view content_type);

// How much an Accept header wants a media type: the weight of the most specific range that fits, from 0
// for not at all. Among equal weights a type that is named wins, and then one that is named earlier.
double Preference(std::string_view accept, std::string_view media_type);

}  // namespace kernelgraph::server::http

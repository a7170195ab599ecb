#include "server/http/negotiation.h"

#include "base/numbers.h"
#include "base/strings.h"

namespace kernelgraph::server::http {
namespace {

double WeightOf(std::string_view range) {
  for (const std::string_view parameter : Split(range, ';')) {
    const std::string text = AsciiLower(Trim(parameter));
    if (text.starts_with("q=")) return ParseDouble(text.substr(2)).value_or(0);
  }
  return 1;
}

int Specificity(const std::string& range, std::string_view media_type) {
  if (range == media_type) return 3;
  if (range == "*/*" || range == "*") return 1;
  return range.ends_with("/*") && media_type.starts_with(range.substr(0, range.size() - 1)) ? 2 : 0;
}

}  // namespace

std::string MediaTypeOf(std::string_view content_type) {
  return AsciiLower(Trim(content_type.substr(0, content_type.find(';'))));
}

double Preference(std::string_view accept, std::string_view media_type) {
  int closest = 0;
  int position = 0;
  double preference = 0;
  for (const std::string_view range : Split(Trim(accept).empty() ? "*/*" : accept, ',')) {
    ++position;
    const int specificity = Specificity(MediaTypeOf(range), media_type);
    if (specificity <= closest) continue;
    closest = specificity;
    // A weight has three decimals, so these only break ties.
    const double weight = WeightOf(range);
    preference = weight > 0 ? weight + 1e-4 * specificity + 1e-5 / position : 0;
  }
  return preference;
}

}  // namespace kernelgraph::server::http

#include "ontology/formats/results/place.h"

#include <pugixml.hpp>
#include <sstream>

#include "base/problem.h"
#include "base/text.h"
#include "ontology/formats/results/reader.h"
#include "ontology/formats/run_record.h"

namespace kernelgraph::ontology {
namespace {

// A test that ran several times counts by its worst, which has something to say.
pugi::xml_node CaseOf(const pugi::xml_document& xml, const TestResult& result) {
  pugi::xml_node found;
  size_t best = 0;
  for (const pugi::xpath_node& each : xml.select_nodes("//testcase")) {
    const pugi::xml_node test = each.node();
    const std::string name = OneLine(test.attribute("name").value());
    const std::string family =
        OneLine(test.attribute("classname").as_string(test.parent().attribute("name").value()));
    const std::string written = family.empty() || family == name ? name : fmt::format("{}.{}", family, name);
    if (result.Shown() != written && !result.Shown().starts_with(written + " (")) continue;
    const size_t rank = test.child("failure").empty() && test.child("error").empty() ? 1 : 2;
    if (rank > best) std::tie(found, best) = std::pair(test, rank);
  }
  return found;
}

ResultPlace PlaceIn(const std::string& text, const TestResult& result) {
  const auto line_at = [&](size_t offset) {
    return offset < text.size() ? static_cast<uint32_t>(PositionAt(text, offset).line) : 0;
  };
  pugi::xml_document xml;
  if (xml.load_buffer(text.data(), text.size(), pugi::parse_default, pugi::encoding_utf8)) {
    const pugi::xml_node test = CaseOf(xml, result);
    if (test.empty()) return {};
    const auto start = static_cast<size_t>(test.offset_debug());
    std::ostringstream element;
    test.print(element, "  ");
    return {.first_line = line_at(start),
            .last_line = line_at(test.first_child().empty() ? start : text.find("</testcase", start)),
            .element = element.str()};
  }
  // The other formats have a result's name as a string, or build it from its family's.
  for (const std::string& spelling : {'"' + result.Shown() + '"', '"' + result.family + '"'}) {
    if (const uint32_t line = line_at(text.find(spelling))) return {.first_line = line, .last_line = line};
  }
  return {};
}

}  // namespace

std::optional<ResultPlace> PlaceOfResult(const Document& document, size_t index) {
  const std::map<std::string, std::string> alone = {{"", document.bytes}};
  for (const auto& [name, bytes] :
       IsRunRecord(document.name, document.bytes) ? document.dependencies : alone) {
    const absl::StatusOr<ResultFile> file = ReadResults(name.empty() ? document.name : name, bytes);
    if (!file.ok()) continue;
    if (index >= file->results.size()) {
      index -= file->results.size();
      continue;
    }
    ResultPlace place = PlaceIn(DecodeText(name, bytes).value_or(""), file->results[index]);
    place.file = name;
    return place;
  }
  return std::nullopt;
}

}  // namespace kernelgraph::ontology

// A bare parse of result files, with the libraries that kernelgraph uses, on one core. Nothing is kept.
#include <rapidjson/document.h>

#include <fstream>
#include <pugixml.hpp>
#include <span>
#include <sstream>
#include <string_view>

int main(int count, char** arguments) {
  for (const char* path : std::span(arguments + 1, count - 1)) {
    std::ostringstream file;
    file << std::ifstream(path).rdbuf();
    const std::string text = std::move(file).str();
    const bool is_read = std::string_view(path).ends_with(".xml")
                             ? static_cast<bool>(pugi::xml_document().load_buffer(text.data(), text.size()))
                             : !rapidjson::Document().Parse(text.c_str()).HasParseError();
    if (!is_read) return 1;
  }
  return 0;
}

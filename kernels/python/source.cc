#include "kernels/python/source.h"

#include <absl/strings/str_replace.h>
#include <re2/re2.h>

#include <algorithm>
#include <filesystem>

#include "base/strings.h"

namespace kernelgraph::kernels {
namespace {

void AddMatches(std::string_view text, const RE2& pattern, std::set<std::string>& found) {
  std::string match;
  for (re2::StringPiece rest(text.data(), text.size()); RE2::FindAndConsume(&rest, pattern, &match);)
    found.insert(match);
}

size_t IndentOf(std::string_view line) { return line.find_first_not_of(" \t"); }

// Lines are joined within brackets and after a backslash, and blank ones are left out.
std::vector<std::string> StatementsOf(std::string_view code) {
  std::vector<std::string> statements(1);
  int depth = 0;
  for (size_t at = 0; at < code.size(); ++at) {
    const char letter = code[at];
    // A bracket that is never closed must not hide the kernels after it.
    if (code.substr(at).starts_with("\n@triton") || code.substr(at).starts_with("\ndef ")) depth = 0;
    if (letter == '(' || letter == '[' || letter == '{') ++depth;
    if (depth > 0 && (letter == ')' || letter == ']' || letter == '}')) --depth;
    if (letter != '\n') {
      statements.back() += letter;
    } else if (statements.back().ends_with('\\')) {
      statements.back().back() = ' ';
    } else if (depth == 0) {
      statements.emplace_back();
    }
  }
  std::erase_if(statements, [](const std::string& statement) { return Trim(statement).empty(); });
  return statements;
}

// "triton.jit", and whatever else the source has imported that as.
std::set<std::string> NamesOfJit(const std::string& code) {
  static const RE2 package(R"(\btriton\s+as\s+(\w+))", RE2::Latin1);
  static const RE2 imported(R"(from\s+triton[\w.]*\s+import\s*(?:\([^)]*?|[^\n]*?)\b(jit(?:\s+as\s+\w+)?)\b)",
                            RE2::Latin1);
  std::set<std::string> packages = {"triton", "triton.runtime", "triton.runtime.jit", "gluon"};
  std::set<std::string> clauses;
  AddMatches(code, package, packages);
  AddMatches(code, imported, clauses);
  std::set<std::string> names;
  for (const std::string& each : packages) names.insert(each + ".jit");
  for (const std::string& clause : clauses) names.insert(Words(clause).back());
  return names;
}

struct TritonSource {
  std::set<std::string> candidates;  // jit functions that return no value, as no kernel does
  std::set<std::string> inlined;     // what the bodies of jit functions call, as "f" or "module.f"
  std::set<std::string> launched;    // the words before a `[`, outside those
};

TritonSource ScanTriton(std::string_view source) {
  static const RE2 call(R"(((?:\w*\.)?\w+)\s*\()", RE2::Latin1);
  static const RE2 indexed(R"((\w+)\s*\[)", RE2::Latin1);
  static const RE2 decorator(R"(^\s*@\s*([\w.]+))", RE2::Latin1);
  static const RE2 definition(R"(^\s*def\s+(\w+))", RE2::Latin1);
  static const RE2 assignment(R"(^\s*\w+\s*=.*?([\w.]*jit)\(\s*(\w+)\s*[,)])", RE2::Latin1);
  static const RE2 value(R"(\breturn\b\s*(\S.*))", RE2::Latin1);
  const std::string code = CodeOfPython(source);
  const std::set<std::string> jits = NamesOfJit(code);
  const std::vector<std::string> statements = StatementsOf(code);
  TritonSource scanned;
  bool is_decorated = false;
  for (size_t i = 0; i < statements.size(); ++i) {
    std::string name;
    if (RE2::PartialMatch(statements[i], decorator, &name)) {
      is_decorated |= jits.contains(name);
    } else if (std::exchange(is_decorated, false) && RE2::PartialMatch(statements[i], definition, &name)) {
      scanned.candidates.insert(name);
      for (const size_t indent = IndentOf(statements[i]);
           i + 1 < statements.size() && IndentOf(statements[i + 1]) > indent;) {
        AddMatches(statements[++i], call, scanned.inlined);
        if (std::string returned;
            RE2::PartialMatch(statements[i], value, &returned) && Trim(returned) != "None")
          scanned.candidates.erase(name);
      }
    } else {
      AddMatches(statements[i], indexed, scanned.launched);
      if (std::string jit; RE2::PartialMatch(statements[i], assignment, &jit, &name) && jits.contains(jit))
        scanned.candidates.insert(name);
    }
  }
  return scanned;
}

}  // namespace

std::string CodeOfPython(std::string_view source) {
  std::string code(source);
  for (size_t at = code.find_first_of("#'\""); at < code.size(); at = code.find_first_of("#'\"", at)) {
    const bool is_long = code[at] != '#' && source.substr(at, 3) == std::string(3, code[at]);
    const std::string quote(is_long ? 3 : 1, code[at]);
    const bool is_comment = quote == "#";
    // A long string becomes an empty pair of brackets, so that it stays one statement.
    code[at] = is_comment ? ' ' : '(';
    size_t end = at + quote.size();
    while (end < code.size() && (is_long || code[end] != '\n') &&
           (is_comment || !source.substr(end).starts_with(quote)))
      end += !is_comment && code[end] == '\\' ? 2 : 1;
    const bool is_closed = !is_comment && end < code.size() && code[end] != '\n';
    end = std::min(is_closed ? end + quote.size() : end, code.size());
    std::replace_if(
        &code[at + 1], &code[end], [](char letter) { return letter != '\n'; }, ' ');
    if (!is_comment) code[end - 1] = end - 1 == at ? ' ' : ')';
    at = end;
  }
  return code;
}

std::vector<std::string> ImportsIn(std::string_view source) {
  static const RE2 statement(
      R"((?m)(?:^|[;:])[ \t]*(?:from[ \t]+([.\w]+)[ \t]*)?import\b[ \t]*(\([^)]*\)|[^\n;]*))", RE2::Latin1);
  static const RE2 item(R"([,(]\s*([.\w]+))", RE2::Latin1);
  const std::string code = absl::StrReplaceAll(CodeOfPython(source), {{"\\\n", " "}});
  std::vector<std::string> modules;
  std::string package;
  std::string list;
  for (re2::StringPiece rest(code); RE2::FindAndConsume(&rest, statement, &package, &list);) {
    if (!package.empty()) modules.push_back(package);
    if (!package.empty() && !package.ends_with('.')) package += '.';
    list.insert(0, ",");
    std::string name;
    for (re2::StringPiece items(list); RE2::FindAndConsume(&items, item, &name);)
      modules.push_back(package + name);
  }
  return modules;
}

bool LoadsModulesByName(std::string_view source) {
  static const RE2 loads(
      R"(\b(?:import_module|__import__|spec_from_file_location|pkgutil|runpy|load_library)\b)", RE2::Latin1);
  return RE2::PartialMatch(CodeOfPython(source), loads);
}

std::vector<std::string> QuotedWordsIn(std::string_view source) {
  static const RE2 literal(R"(["']([\w./]+)["'])", RE2::Latin1);
  std::vector<std::string> words;
  std::string word;
  for (re2::StringPiece rest(source.data(), source.size()); RE2::FindAndConsume(&rest, literal, &word);)
    words.push_back(word);
  return words;
}

std::vector<std::string> FilesOfModule(std::string_view module) {
  const size_t dots = std::min(module.find_first_not_of('.'), module.size());
  std::string path = dots == 0 ? "" : "./";
  for (size_t up = 1; up < dots; ++up) path += "../";
  std::vector<std::string> files;
  if (dots > 0) files.push_back(path + "__init__.py");
  for (const std::string_view part : Split(module.substr(dots), '.')) {
    if (part.empty()) continue;
    path += part;
    files.push_back(path + ".py");
    path += '/';
    files.push_back(path + "__init__.py");
  }
  return files;
}

std::vector<PythonBlock> BlocksOf(const std::string& code) {
  static const RE2 definition(R"(^(?:def|class)\s+(\w+))", RE2::Latin1);
  std::vector<PythonBlock> blocks;
  bool follows_decorator = false;
  for (const std::string& statement : StatementsOf(code)) {
    if (blocks.empty() || (IndentOf(statement) == 0 && !follows_decorator)) blocks.emplace_back();
    follows_decorator = statement.starts_with('@');
    RE2::PartialMatch(statement, definition, &blocks.back().name);
    blocks.back().code += statement + '\n';
  }
  return blocks;
}

std::map<std::string, std::set<std::string>> TritonKernelsIn(
    const std::map<std::string, std::string_view>& sources) {
  std::map<std::string, TritonSource> scanned;
  std::set<std::string> inlined;
  std::set<std::string> launched;
  for (const auto& [path, source] : sources) {
    if (source.find("triton") == std::string_view::npos) continue;
    const TritonSource& own = scanned[path] = ScanTriton(source);
    inlined.insert(own.inlined.begin(), own.inlined.end());
    launched.insert(own.launched.begin(), own.launched.end());
  }
  std::map<std::string, std::set<std::string>> kernels;
  for (const auto& [path, own] : scanned) {
    for (const std::string& name : own.candidates) {
      // A call of `tl.exp` or of `x.exp` is none of a kernel `exp`.
      const bool is_inlined = inlined.contains(name) ||
                              inlined.contains(std::filesystem::path(path).stem().string() + "." + name);
      if (launched.contains(name) || !is_inlined) kernels[path].insert(name);
    }
  }
  return kernels;
}

}  // namespace kernelgraph::kernels

#include "kernels/manifest/command.h"

#include <re2/re2.h>

#include <algorithm>

#include "base/status.h"
#include "base/strings.h"
#include "kernels/manifest/python.h"
#include "kernels/manifest/python_files.h"

namespace kernelgraph::kernels {
namespace {

absl::StatusOr<CommandLine> WordsOf(const YamlNode& node) {
  if (node.Is(YamlNode::Type::kList)) return node.AsTexts();
  KG_ASSIGN_OR_RETURN(const std::string line, node.AsText());
  if (line.find_first_of("\"'|&;<>$\\") != std::string::npos)
    return node.ErrorHere("no shell reads a command; give its words as a list, or put it in a script");
  return Words(line);
}

// As in `--table=/a`, `-I/a`, `X=~/a` or `--table=../a`. A wrong guess costs only the reuse of a receipt.
bool HoldsOutsidePath(const std::string& word) {
  return RE2::PartialMatch(word, R"(^-+\w*/|[^\w.]/|(^-\w+|[^\w./])\.\./)");
}

// Nobody can tell what any other program loads. Python's isolated modes keep out the module that notes it.
bool IsPlainPython(const CommandLine& words) {
  const auto program = std::ranges::find_if(
      words, [](const std::string& word) { return !RE2::FullMatch(word, R"((/usr/bin/)?env|\w+=.*)"); });
  if (program == words.end()) return false;
  if (!RE2::FullMatch(*program, R"((.*/)?python[\d.]*)")) return program->ends_with(".py");
  const auto script =
      std::find_if(program + 1, words.end(), [](const std::string& word) { return !word.starts_with('-'); });
  return std::none_of(program + 1, script,
                      [](const std::string& flag) { return RE2::PartialMatch(flag, "^-[a-zA-Z]*[IESc]"); });
}

absl::Status AddFileOfWord(const std::string& word, bool is_program, const YamlNode& place,
                           const FetchFile& fetch, Manifest& manifest) {
  if (word.starts_with('/')) {
    manifest.has_outside_sources |= !is_program || !RE2::PartialMatch(word, "^(/usr)?/bin/");
    return absl::OkStatus();
  }
  manifest.has_outside_sources |= HoldsOutsidePath(word);
  const bool has_folder = word.find('/') != std::string::npos;
  if (word.starts_with('-') || (is_program && !has_folder)) return absl::OkStatus();
  const std::string path = std::filesystem::path(word).lexically_normal();
  KG_ASSIGN_OR_RETURN(const bool exists, manifest.files.AddIfPresent(path, place, fetch));
  if (exists) return manifest.files.DecodeIfScript(path);
  if (!is_program && !RE2::FullMatch(word, R"(\S+\.py)")) return absl::OkStatus();
  return place.ErrorHere("{} does not exist", Quoted(word));
}

absl::StatusOr<CommandLine> ReadCommand(const YamlNode& owner, const FetchFile& fetch, Manifest& manifest) {
  KG_RETURN_IF_ERROR(owner.ExpectKeys({"command", "files"}));
  KG_ASSIGN_OR_RETURN(const YamlNode* node, owner.Require("command"));
  KG_ASSIGN_OR_RETURN(CommandLine words, WordsOf(*node));
  if (words.empty()) return node->ErrorHere("the command is empty");
  for (size_t i = 0; i < words.size(); ++i)
    KG_RETURN_IF_ERROR(AddFileOfWord(words[i], i == 0, *node, fetch, manifest));
  KG_ASSIGN_OR_RETURN(std::vector<std::string> scripts, AddListedFiles(owner, fetch, manifest.files));
  PythonCallable found;
  for (size_t i = 0; i < words.size(); ++i) {
    const std::string path = std::filesystem::path(words[i]).lexically_normal();
    if (path.ends_with(".py") && manifest.files.contents().contains(path)) scripts.push_back(path);
    if (i > 0 && words[i - 1] == "-m" && words[0].find("python") != std::string::npos)
      found.imports = {words[i], words[i] + ".__main__"};
  }
  const bool has_python = !scripts.empty() || !found.imports.empty();
  manifest.has_outside_sources |= !has_python || !IsPlainPython(words);
  if (!has_python) return words;
  KG_RETURN_IF_ERROR(AddImportedFiles(found, scripts, *node, fetch, manifest.files).status());
  std::ranges::move(found.first_folders, std::back_inserter(manifest.folders_of_commands));
  return words;
}

absl::Status ReadPythonReference(const YamlNode& node, const FetchFile& fetch, Manifest& manifest) {
  KG_RETURN_IF_ERROR(node.ExpectKeys({"python", "imports", "files"}));
  KG_ASSIGN_OR_RETURN(Implementation function, ReadPythonFunction(node, fetch, manifest));
  manifest.python_reference = std::move(function.python);
  manifest.reference = manifest.python_reference->ToString();
  return absl::OkStatus();
}

}  // namespace

absl::Status ReadReferenceAndGenerator(const YamlNode& root, const FetchFile& fetch, Manifest& manifest) {
  if (const YamlNode* reference = root.Get("reference")) {
    if (reference->Get("python") != nullptr) {
      KG_RETURN_IF_ERROR(ReadPythonReference(*reference, fetch, manifest));
    } else if (reference->Is(YamlNode::Type::kMap)) {
      KG_ASSIGN_OR_RETURN(manifest.reference_command, ReadCommand(*reference, fetch, manifest));
      manifest.reference = fmt::format("`{}`", Join(manifest.reference_command, " "));
    } else if (const std::string_view path = Trim(reference->text()); path.ends_with(".py")) {
      return reference->ErrorHere("a script is run, not compiled: write {{command: python3 {}}}", path);
    } else if (path.find(".py:") != std::string_view::npos) {
      return reference->ErrorHere(R"(a function in Python is written {{python: "{}"}})", path);
    } else {
      KG_ASSIGN_OR_RETURN(manifest.reference, manifest.files.AddSource(*reference, {}, fetch));
    }
  }
  if (const YamlNode* generator = root.Get("generator")) {
    if (!manifest.reference) return generator->ErrorHere("a `generator` needs a `reference`");
    KG_ASSIGN_OR_RETURN(manifest.generator_command, ReadCommand(*generator, fetch, manifest));
  }
  return absl::OkStatus();
}

}  // namespace kernelgraph::kernels

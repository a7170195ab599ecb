#include "kernels/draft/compile_commands.h"

#include <absl/functional/function_ref.h>
#include <re2/re2.h>

#include <algorithm>

#include "base/files.h"
#include "base/json.h"
#include "base/quoting.h"
#include "base/status.h"
#include "base/strings.h"
#include "base/text.h"
#include "kernels/backends/cuda/toolkit.h"

namespace kernelgraph::kernels {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxCommandsBytes = size_t{512} << 20;
constexpr const char* kCommandsName = "compile_commands.json";

fs::path CommonFolder(const fs::path& one, const fs::path& other) {
  fs::path common;
  for (const fs::path& part : std::ranges::subrange(one.begin(), std::ranges::mismatch(one, other).in1))
    common /= part;
  return common;
}

// CMake gives nvcc its include folders in a file.
absl::StatusOr<std::vector<std::string>> WithOptionFiles(std::span<const std::string> words,
                                                         const fs::path& folder) {
  std::vector<std::string> all;
  for (size_t i = 0; i < words.size(); ++i) {
    std::string name;
    if ((words[i] == "--options-file" || words[i] == "-optf") && i + 1 < words.size()) {
      name = words[++i];
    } else if (!RE2::FullMatch(words[i], "(?:@|--options-file=)(.+)", &name)) {
      all.push_back(words[i]);
      continue;
    }
    const std::string path = folder / name;
    KG_ASSIGN_OR_RETURN(const std::string bytes, ReadInput(path, path, kMaxCommandsBytes));
    KG_ASSIGN_OR_RETURN(const std::string text, DecodeText(path, bytes));
    std::ranges::move(ShellWords(text), std::back_inserter(all));
  }
  return all;
}

bool IsOfToolkit(const fs::path& path) {
  std::error_code ignored;
  return std::ranges::any_of(ToolkitFolders(), [&](const fs::path& toolkit) {
    return IsWithin(weakly_canonical(path, ignored), weakly_canonical(toolkit, ignored));
  });
}

// As a manifest has it, in as many words as that takes.
std::vector<std::string> OptionOf(const std::string& flag, const std::string& value, const fs::path& folder,
                                  absl::FunctionRef<std::string(const fs::path&)> portable) {
  const fs::path path = (folder / value).lexically_normal();
  if (flag == "-D" || flag == "-U") return {flag + value};
  if (flag == "-include" || flag == "--pre-include")
    return {"-include", Exists(path) ? portable(path) : value};
  if (flag != "-I" && flag != "-isystem" && flag != "--include-path")
    return {fmt::format("{}={}", flag.substr(flag.rfind('-', 1)), value)};
  if (IsOfToolkit(path)) return {};
  return {"-I" + portable(path)};
}

}  // namespace

std::optional<fs::path> CompileCommands::Find(const fs::path& folder) {
  for (fs::path at = folder; at.has_relative_path(); at = at.parent_path()) {
    if (Exists(at / kCommandsName)) return at / kCommandsName;
    std::vector<fs::path> found;
    std::error_code ignored;
    for (const fs::directory_entry& entry : fs::directory_iterator(at, ignored)) {
      if (entry.path().filename().string().starts_with("build") && Exists(entry.path() / kCommandsName))
        found.push_back(entry.path() / kCommandsName);
    }
    if (!found.empty()) return std::ranges::min(found);
    if (Exists(at / ".git")) break;
  }
  return std::nullopt;
}

absl::StatusOr<CompileCommands> CompileCommands::Read(const fs::path& file) {
  KG_ASSIGN_OR_RETURN(const std::string bytes, ReadInput(file.string(), file, kMaxCommandsBytes));
  KG_ASSIGN_OR_RETURN(const auto document, JsonDocument::Parse(file.string(), bytes));
  if (!document->root().Is(JsonValue::Type::kArray))
    return document->ErrorAt(document->root(), "expected a list of compile commands");
  CompileCommands all;
  all.file_ = file;
  for (const JsonValue& entry : document->root()) {
    const JsonValue* folder = entry.Get("directory");
    const JsonValue* source = entry.Get("file");
    const JsonValue* line = entry.Get("command");
    const JsonValue* arguments = entry.Get("arguments");
    if (folder == nullptr || source == nullptr || (line == nullptr && arguments == nullptr))
      return document->ErrorAt(entry, "expected `directory`, `file`, and `command` or `arguments`");
    if (!source->text().ends_with(".cu") && !source->text().ends_with(".cl")) continue;
    Command& command = all.commands_.emplace_back(Command{file.parent_path() / folder->text()});
    command.source = (command.folder / source->text()).lexically_normal();
    if (arguments == nullptr) {
      command.words = ShellWords(line->text());
      continue;
    }
    for (const JsonValue& word : *arguments) command.words.emplace_back(word.text());
  }
  return all;
}

absl::StatusOr<std::vector<std::string>> CompileCommands::OptionsFor(const fs::path& source) const {
  const auto nearness = [&](const Command& command) {
    const bool is_same_language = (command.source.extension() == ".cl") == (source.extension() == ".cl");
    return std::tuple(is_same_language, CommonFolder(command.source, source).native().size(),
                      command.source.stem() == source.stem());
  };
  const auto nearest = std::ranges::max_element(commands_, {}, nearness);
  if (nearest == commands_.end() || !std::get<0>(nearness(*nearest))) return std::vector<std::string>();
  KG_ASSIGN_OR_RETURN(const std::vector<std::string> words, WithOptionFiles(nearest->words, nearest->folder));

  // A revision covers only what a relative path reaches.
  const fs::path project = CommonFolder(file_, source);
  const auto portable = [&](const fs::path& path) {
    const bool is_own = project.has_relative_path() && IsWithin(path, project);
    return (is_own ? path.lexically_relative(source.parent_path()) : path).string();
  };
  static const RE2 with_value(
      "(-I|-D|-U|-isystem|-include|--include-path|--pre-include|--?std|--?ftz|--?fmad|"
      "--?prec-div|--?prec-sqrt|--?maxrregcount)=?(.*)");
  static const RE2 plain("--?(use_fast_math|extended-lambda|expt-[\\w-]+)|-cl-\\S+");
  std::vector<std::string> options;
  for (size_t i = 1; i < words.size(); ++i) {
    std::string flag;
    std::string value;
    if (words[i].starts_with("-X") && words[i].find('=') == std::string::npos) {
      ++i;
    } else if (RE2::FullMatch(words[i], plain)) {
      options.push_back(words[i]);
    } else if (RE2::FullMatch(words[i], with_value, &flag, &value)) {
      if (value.empty() && i + 1 < words.size()) value = words[++i];
      std::ranges::move(OptionOf(flag, value, nearest->folder, portable), std::back_inserter(options));
    }
  }
  return options;
}

}  // namespace kernelgraph::kernels

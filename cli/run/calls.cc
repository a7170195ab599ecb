#include "cli/run/calls.h"

#include <absl/strings/ascii.h>

#include <cstring>
#include <filesystem>
#include <fstream>
#include <set>

#include "base/environment.h"
#include "base/files.h"
#include "base/strings.h"

namespace kernelgraph::cli {
namespace {

// Empty if there is no such file, here or on PATH.
std::filesystem::path FileNamedBy(const std::string& word) {
  std::error_code ignored;
  if (std::filesystem::is_regular_file(word, ignored)) return word;
  if (word.find('/') != std::string::npos) return {};
  const std::string folders = EnvironmentVariable("PATH");
  for (const std::filesystem::path folder : Split(folders, ':')) {
    if (is_regular_file(folder / word, ignored)) return folder / word;
  }
  return {};
}

// Empty unless the word names one by its path. A script on PATH is a tool, and its flags are not the user's.
std::string ShellScriptAt(const std::string& word) {
  constexpr size_t kMaxScriptBytes = size_t{1} << 20;
  std::string text = ReadFile(word, kMaxScriptBytes).value_or("");
  const std::string line = std::string(Trim(FirstLine(text))) + ' ';
  const bool is_script = word.ends_with(".sh") || (line.starts_with("#!") && line.find("sh ") < line.size());
  return is_script ? text : "";
}

}  // namespace

std::vector<Call> CallsInScript(std::string_view script) {
  std::vector<Call> calls(1);
  std::string word;
  const auto end_word = [&] {
    if (!word.empty()) calls.back().push_back(std::exchange(word, {}));
  };
  char quote = 0;
  for (size_t at = 0; at < script.size(); ++at) {
    const char letter = script[at];
    if (letter == '\\' && quote != '\'' && at + 1 < script.size()) {
      if (script[++at] != '\n') word += script[at];
    } else if (quote != 0 ? letter == quote : letter == '"' || letter == '\'') {
      quote = quote == 0 ? letter : '\0';
    } else if (quote == 0 && letter == '#' && word.empty()) {
      at = std::min(script.find('\n', at), script.size()) - 1;
    } else if (quote == 0 && std::string_view(";&|\n()`").find(letter) != std::string_view::npos) {
      end_word();
      if (!calls.back().empty()) calls.emplace_back();
    } else if (quote == 0 && absl::ascii_isspace(letter)) {
      end_word();
    } else {
      word += letter;
    }
  }
  end_word();
  if (calls.back().empty()) calls.pop_back();
  return calls;
}

std::vector<Call> CallsOf(const Call& command) {
  constexpr size_t kMaxScripts = 64;
  std::vector<Call> calls = {command};
  std::set<std::string> scripts;
  for (size_t i = 0; i < calls.size(); ++i) {
    for (const std::string& word : Call(calls[i])) {
      const bool may_be_script =
          word.find('/') != std::string::npos || word.ends_with(".sh") || calls[i].front().ends_with("sh");
      std::string script = may_be_script ? ShellScriptAt(word) : "";
      if (!script.empty() && (scripts.size() == kMaxScripts || !scripts.insert(word).second)) continue;
      if (script.empty() && word.find_first_of(" \n;") != std::string::npos) script = word;
      for (Call& call : CallsInScript(script)) {
        // What is left of a script is shorter than it, so this ends.
        if (call != Call{word}) calls.push_back(std::move(call));
      }
    }
  }
  return calls;
}

bool IsProgramWith(const std::string& word, std::string_view text) {
  constexpr std::string_view kElfMark = "\177ELF";
  std::ifstream file(FileNamedBy(word), std::ios::binary);
  std::string window(kElfMark.size(), '\0');
  if (!file.read(window.data(), std::ssize(window)) || window != kElfMark) return false;
  window.assign(text.size() + (size_t{1} << 18), '\0');
  // Each piece starts with the end of the last.
  while (file) {
    file.read(&window[text.size()], static_cast<std::streamsize>(window.size() - text.size()));
    if (memmem(window.data(), text.size() + file.gcount(), text.data(), text.size()) != nullptr) return true;
    std::copy(window.end() - std::ssize(text), window.end(), window.begin());
  }
  return false;
}

}  // namespace kernelgraph::cli

// Declaring commands and their flags. CLI11 does the parsing and stays behind this header, since it is
// slow to compile. Flag and Command are handles, valid as long as their Parser.
#pragma once

#include <absl/time/time.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "cli/reports/terminal.h"

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
class Option;
}  // namespace CLI

namespace kernelgraph::cli {

class Parser;

struct FlagOutline {
  std::string name;  // with its dashes; empty for a positional argument
  std::string help;
  bool takes_value = false;
  std::vector<std::string> choices;  // if there are none, files are offered
};

struct CommandOutline {
  std::string name;
  std::string help;
  std::vector<FlagOutline> flags;
};

class Flag {
 public:
  explicit Flag(CLI::Option* option) : option_(option) {}

  Flag Required() const;
  Flag Needs(Flag other) const;
  Flag Excludes(Flag other) const;
  Flag OneOf(const std::vector<std::string>& choices) const;
  // Rejects a value that is blank or not UTF-8.
  Flag TextOnly() const;
  // The help shows the variable's present value.
  Flag ShowDefault() const;

 private:
  CLI::Option* option_;
};

// A `name` without dashes declares a positional argument. `type` stands for the value in the help.
class Command {
 public:
  Command(Parser& parser, CLI::App& app) : parser_(&parser), app_(&app) {}

  Command AddCommand(const std::string& name, const std::string& summary) const;

  // Says what the command does. Returns the options that `run` will get, for flags to be bound to.
  template <typename Parameter>
  auto& Runs(Outcome (*run)(Parameter)) const {
    const auto options = std::make_shared<std::remove_cvref_t<Parameter>>();
    Runs([options, run] { return run(*options); });
    return *options;
  }
  void Runs(std::function<Outcome()> run) const;
  // Called before the command runs, and only if it is the one chosen.
  void AfterParsing(std::function<void()> complete) const;

  Flag Switch(const std::string& name, bool& value, const std::string& help) const;
  // Never blank. With a vector, the flag may be repeated.
  Flag Text(const std::string& name, const std::string& type, std::string& value,
            const std::string& help) const;
  Flag Text(const std::string& name, const std::string& type, std::vector<std::string>& values,
            const std::string& help) const;
  // Items with commas between them; may be repeated.
  Flag List(const std::string& name, std::vector<std::string>& items, const std::string& help) const;
  Flag Choice(const std::string& name, std::string& value, const std::vector<std::string>& choices,
              const std::string& help = "") const;
  // For int, int64_t and double.
  template <typename Value>
  Flag Number(const std::string& name, const std::string& type, Value& value, std::type_identity_t<Value> low,
              std::type_identity_t<Value> high, const std::string& help) const;
  // "90s", "1h30m", or a number of seconds; at most a week.
  Flag Span(const std::string& name, absl::Duration& span, const std::string& help) const;
  // "512M", "4G" or "1.5GiB", by powers of 1,024. The unit is required.
  Flag Size(const std::string& name, size_t& bytes, const std::string& help) const;
  // All remaining positional arguments, as std::string or uint64_t.
  template <typename Value>
  Flag Rest(const std::string& name, const std::string& type, std::vector<Value>& values,
            const std::string& help) const;

  // All arguments after `--`, unread; there has to be one. Only for a command directly below the program.
  void AfterDashes(const std::string& name, std::vector<std::string>& words, const std::string& help) const;

  // One that was declared before.
  Flag Find(const std::string& name) const;
  void Remove(const std::string& name) const;

  // The commands below this one, for completion.
  std::vector<CommandOutline> Outline() const;

 private:
  Parser* parser_;
  CLI::App* app_;
};

class Parser {
 public:
  Parser(const std::string& name, const std::string& version, const std::string& summary,
         const std::string& footer);
  ~Parser();

  Command program();
  // Runs the command that the arguments name, or prints the help or the version.
  Outcome Run(int count, const char* const* arguments);

 private:
  friend class Command;
  struct State;

  std::unique_ptr<State> state_;
};

}  // namespace kernelgraph::cli

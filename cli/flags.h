// The kinds of flag that commands have, on CLI11. All is inline, since CLI11 is slow to compile.
#pragma once

#include <absl/time/time.h>
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <cmath>

#include "base/numbers.h"
#include "base/strings.h"
#include "base/text.h"
#include "cli/completion.h"

namespace kernelgraph::cli {

// `--build "$SHA"` with the variable unset must not turn into a gate on any build at all.
inline std::string RequireText(const std::string& value) {
  if (Trim(value).empty()) return "is blank; is the variable that should hold it set?";
  return IsUtf8(value) ? "" : "is not UTF-8";
}

// CLI11 would take the next argument for the value of `--build=`.
inline void RefuseBlankValues(const std::vector<std::string>& arguments) {
  for (const std::string& argument : arguments) {
    if (argument.starts_with("--") && argument.find('=') == argument.size() - 1) {
      throw CLI::ValidationError(argument.substr(0, argument.size() - 1), RequireText(""));
    }
  }
}

template <typename Value>
CLI::Option* Text(CLI::App& command, const std::string& name, const std::string& type, Value& value,
                  const std::string& help) {
  return command.add_option(name, value, help)->type_name(type)->check(RequireText)->allow_extra_args(false);
}

// CLI::Range would let NaN through.
template <typename Value>
CLI::Option* Number(CLI::App& command, const std::string& name, const std::string& type, Value& value,
                    Value low, Value high, const std::string& help) {
  return command.add_option(name, value, help)->type_name(type)->check([=](const std::string& text) {
    const double number = ParseDouble(text).value_or(NAN);
    const bool fits = number >= static_cast<double>(low) && number <= static_cast<double>(high);
    return fits ? "" : fmt::format("expected a number from {} to {}", low, high);
  });
}

inline CLI::Option* Span(CLI::App& command, const std::string& name, absl::Duration& span,
                         const std::string& help) {
  const auto parse = [&span, name](const std::string& text) {
    const std::string with_unit = ParseDouble(text) ? text + "s" : text;
    if (!absl::ParseDuration(with_unit, &span) || span < absl::ZeroDuration() || span > absl::Hours(24 * 7)) {
      throw CLI::ValidationError(name, "expected a time such as 90s, 20m or 1h30m, of at most a week");
    }
  };
  return command.add_option_function<std::string>(name, parse, help)
      ->type_name("TIME")
      ->default_str(absl::FormatDuration(span));
}

// CLI11 tells an option's choices only in its type's name, as in "TEXT:{text,json}".
inline FlagOutline OutlineOf(const CLI::Option& option) {
  FlagOutline flag{option.get_lnames().empty() ? "" : "--" + option.get_lnames().front(),
                   option.get_description(), option.get_expected_min() > 0};
  const std::string type = option.get_type_name();
  if (const size_t start = type.find('{'); start != std::string::npos) {
    for (const std::string_view choice :
         Split(std::string_view(type).substr(start + 1, type.find('}') - start - 1), ','))
      flag.choices.emplace_back(choice);
  }
  return flag;
}

inline std::vector<CommandOutline> OutlineOf(const CLI::App& app) {
  std::vector<CommandOutline> commands;
  for (const CLI::App* command : app.get_subcommands({})) {
    CommandOutline& outline =
        commands.emplace_back(CommandOutline{command->get_name(), command->get_description()});
    for (const CLI::Option* option : command->get_options()) outline.flags.push_back(OutlineOf(*option));
  }
  return commands;
}

}  // namespace kernelgraph::cli

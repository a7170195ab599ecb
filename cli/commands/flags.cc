#include "cli/commands/flags.h"

#include <CLI/CLI.hpp>
#include <cmath>
#include <map>

#include "base/numbers.h"
#include "base/status.h"
#include "base/strings.h"
#include "base/text.h"

namespace kernelgraph::cli {
namespace {

// `--build "$SHA"` with the variable unset must not turn into a gate on any build at all.
std::string RequireText(const std::string& value) {
  if (Trim(value).empty()) return "is blank; is the variable that should hold it set?";
  return IsUtf8(value) ? "" : "is not UTF-8";
}

// CLI11 would take the next argument for the value of `--build=`.
void CheckNoBlankValues(const std::vector<std::string>& arguments) {
  for (const std::string& argument : arguments) {
    if (argument.starts_with("--") && argument.find('=') == argument.size() - 1) {
      throw CLI::ValidationError(argument.substr(0, argument.size() - 1), RequireText(""));
    }
  }
}

// CLI11 tells an option's choices only in its type's name, as in "TEXT:{text,json}".
FlagOutline OutlineOf(const CLI::Option& option) {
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

// Commands below it appear as the choices of a positional argument, and their flags as its own.
CommandOutline OutlineOf(const CLI::App& command) {
  CommandOutline outline{command.get_name(), command.get_description()};
  for (const CLI::Option* option : command.get_options()) outline.flags.push_back(OutlineOf(*option));
  FlagOutline verbs;
  for (const CLI::App* verb : command.get_subcommands({})) {
    verbs.choices.push_back(verb->get_name());
    for (FlagOutline& flag : OutlineOf(*verb).flags) {
      const auto is_same = [&](const FlagOutline& known) { return known.name == flag.name; };
      if (!flag.name.empty() && std::ranges::none_of(outline.flags, is_same))
        outline.flags.push_back(std::move(flag));
    }
  }
  if (!verbs.choices.empty()) outline.flags.push_back(std::move(verbs));
  return outline;
}

// The innermost command that the arguments name, and the words that name it.
std::pair<const CLI::App*, std::string> ChosenIn(const CLI::App& program) {
  const CLI::App* command = &program;
  std::string words = program.get_name();
  while (!command->get_subcommands().empty()) {
    command = command->get_subcommands().front();
    words += " " + command->get_name();
  }
  return {command, words};
}

}  // namespace

Flag Flag::Required() const { return Flag(option_->required()); }
Flag Flag::Needs(Flag other) const { return Flag(option_->needs(other.option_)); }
Flag Flag::Excludes(Flag other) const { return Flag(option_->excludes(other.option_)); }
Flag Flag::TextOnly() const { return Flag(option_->check(RequireText)); }
Flag Flag::ShowDefault() const { return Flag(option_->capture_default_str()); }

Flag Flag::OneOf(const std::vector<std::string>& choices) const {
  return Flag(option_->check(CLI::IsMember(choices)));
}

struct Parser::State {
  struct Action {
    std::vector<std::function<void()>> completions;
    std::function<Outcome()> run;
  };

  CLI::App program;
  std::map<const CLI::App*, Action> actions;
  std::map<std::string, std::vector<std::string>*> after_dashes;  // by the command's name
};

Command Command::AddCommand(const std::string& name, const std::string& summary) const {
  app_->require_subcommand(0, 1);
  return {*parser_, *app_->add_subcommand(name, summary)};
}

void Command::Runs(std::function<Outcome()> run) const {
  parser_->state_->actions[app_].run = std::move(run);
}

void Command::AfterParsing(std::function<void()> complete) const {
  parser_->state_->actions[app_].completions.push_back(std::move(complete));
}

Flag Command::Switch(const std::string& name, bool& value, const std::string& help) const {
  return Flag(app_->add_flag(name, value, help));
}

Flag Command::Text(const std::string& name, const std::string& type, std::string& value,
                   const std::string& help) const {
  return Flag(app_->add_option(name, value, help)->type_name(type)).TextOnly();
}

Flag Command::Text(const std::string& name, const std::string& type, std::vector<std::string>& values,
                   const std::string& help) const {
  return Flag(app_->add_option(name, values, help)->type_name(type)->allow_extra_args(false)).TextOnly();
}

Flag Command::List(const std::string& name, std::vector<std::string>& items, const std::string& help) const {
  AfterParsing([&items] {
    for (const std::string& list : std::exchange(items, {})) {
      for (const std::string_view item : Split(list, ',')) items.emplace_back(Trim(item));
    }
  });
  return Text(name, "LIST", items, help);
}

Flag Command::Choice(const std::string& name, std::string& value, const std::vector<std::string>& choices,
                     const std::string& help) const {
  return Flag(app_->add_option(name, value, help)).OneOf(choices).ShowDefault();
}

// CLI::Range would let NaN through.
template <typename Value>
Flag Command::Number(const std::string& name, const std::string& type, Value& value,
                     std::type_identity_t<Value> low, std::type_identity_t<Value> high,
                     const std::string& help) const {
  return Flag(app_->add_option(name, value, help)->type_name(type)->check([=](const std::string& text) {
    const double number = ParseDouble(text).value_or(NAN);
    const bool fits = number >= static_cast<double>(low) && number <= static_cast<double>(high);
    return fits ? "" : fmt::format("expected a number from {} to {}", low, high);
  }));
}
template Flag Command::Number(const std::string&, const std::string&, int&, int, int,
                              const std::string&) const;
template Flag Command::Number(const std::string&, const std::string&, int64_t&, int64_t, int64_t,
                              const std::string&) const;
template Flag Command::Number(const std::string&, const std::string&, double&, double, double,
                              const std::string&) const;

Flag Command::Span(const std::string& name, absl::Duration& span, const std::string& help) const {
  const auto parse = [&span, name](const std::string& text) {
    const std::string with_unit = ParseDouble(text) ? text + "s" : text;
    if (!absl::ParseDuration(with_unit, &span) || span < absl::ZeroDuration() || span > absl::Hours(24 * 7)) {
      throw CLI::ValidationError(name, "expected a time such as 90s, 20m or 1h30m, of at most a week");
    }
  };
  return Flag(app_->add_option_function<std::string>(name, parse, help)
                  ->type_name("TIME")
                  ->default_str(absl::FormatDuration(span)));
}

Flag Command::Size(const std::string& name, size_t& bytes, const std::string& help) const {
  const auto parse = [&bytes, name](const std::string& text) {
    const size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
    const std::string unit = AsciiLower(Trim(text.substr(digits)));
    const size_t power = unit.empty() ? std::string::npos : std::string_view("bkmgt").find(unit.front());
    const std::string rest = unit.empty() ? "" : unit.substr(1);
    const double size =
        power == std::string::npos
            ? 0
            : std::ldexp(ParseDouble(text.substr(0, digits)).value_or(0), 10 * static_cast<int>(power));
    if (size < 1 || size > 0x1p60 ||
        !(rest.empty() || (power > 0 && (rest == "b" || rest == "i" || rest == "ib"))))
      throw CLI::ValidationError(name, "expected a size with its unit, such as 512M or 4G");
    bytes = static_cast<size_t>(size);
  };
  return Flag(app_->add_option_function<std::string>(name, parse, help)->type_name("SIZE"));
}

template <typename Value>
Flag Command::Rest(const std::string& name, const std::string& type, std::vector<Value>& values,
                   const std::string& help) const {
  return Flag(app_->add_option(name, values, help)->type_name(type));
}
template Flag Command::Rest(const std::string&, const std::string&, std::vector<std::string>&,
                            const std::string&) const;
template Flag Command::Rest(const std::string&, const std::string&, std::vector<uint64_t>&,
                            const std::string&) const;

void Command::AfterDashes(const std::string& name, std::vector<std::string>& words,
                          const std::string& help) const {
  Rest(name, "WORD", words, help);
  parser_->state_->after_dashes[app_->get_name()] = &words;
}

Flag Command::Find(const std::string& name) const { return Flag(app_->get_option(name)); }

void Command::Remove(const std::string& name) const { app_->remove_option(app_->get_option(name)); }

std::vector<CommandOutline> Command::Outline() const {
  std::vector<CommandOutline> commands;
  for (const CLI::App* command : std::as_const(*app_).get_subcommands({}))
    commands.push_back(OutlineOf(*command));
  return commands;
}

Parser::Parser(const std::string& name, const std::string& version, const std::string& summary,
               const std::string& footer)
    : state_(std::make_unique<State>()) {
  state_->program.name(name)->description(summary)->footer(footer);
  state_->program.set_version_flag("--version", name + " " + version);
}

Parser::~Parser() = default;

Command Parser::program() { return {*this, state_->program}; }

Outcome Parser::Run(int count, const char* const* arguments) {
  CLI::App& app = state_->program;
  const auto taker = state_->after_dashes.find(count > 1 ? arguments[1] : "");
  const bool takes_words = taker != state_->after_dashes.end();
  const char* const* end = arguments + count;
  const char* const* dashes = takes_words ? std::find(arguments, end, std::string_view("--")) : end;
  try {
    CheckNoBlankValues({arguments + 1, dashes});
    app.parse(static_cast<int>(dashes - arguments), arguments);
    if (takes_words && (end - dashes < 2 || !taker->second->empty()))
      throw CLI::ValidationError("put the command that is to run after --");
    if (takes_words) taker->second->assign(dashes + 1, end);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return ExitCode::kOk;
  } catch (const CLI::ParseError& error) {
    if (count > 1 && arguments[1][0] != '-' && ChosenIn(app).first == &app) {
      std::vector<std::string_view> names;
      for (const CLI::App* command : app.get_subcommands(nullptr)) names.push_back(command->get_name());
      return InvalidArgument("there is no command {}; did you mean `{}`?\nSee `{} --help`.",
                             Quoted(arguments[1]), Nearest(arguments[1], names), app.get_name());
    }
    return InvalidArgument("{}\nSee `{} --help`.", error.what(), ChosenIn(app).second);
  }
  const State::Action& action = state_->actions[ChosenIn(app).first];
  if (!action.run) return InvalidArgument("name a command\n{}", app.help());
  for (const auto& complete : action.completions) complete();
  return action.run();
}

}  // namespace kernelgraph::cli

#include "kernels/probe/case.h"

#include <re2/re2.h>

#include <algorithm>
#include <set>

#include "base/numbers.h"
#include "base/status.h"
#include "base/strings.h"
#include "kernels/manifest/shape.h"
#include "kernels/manifest/where.h"

namespace kernelgraph::kernels {
namespace {

struct PatternText {
  std::string_view name;
  std::string_view words;
};

constexpr auto kPatternTexts = std::to_array<PatternText>({
    {"drawn", ""},
    {"zero", "zeros"},
    {"lowest", "a low constant"},
    {"highest", "a high constant"},
    {"tiny", "tiny values"},
    {"negative", "negative values"},
    {"large", "large values"},
    {"large-positive", "large positive values"},
    {"large-negative", "large negative values"},
    {"moderate", "values of 4 to 200 in size"},
    {"codes", "any finite code of an 8-bit float"},
    {"offset", "values far from zero with a small spread"},
    {"rising", "a narrow cluster of rising values"},
    {"eighths", "multiples of 1/8"},
    {"negative-zero", "negative zeros among negative values"},
    {"minute", "values too small to change 1"},
    {"smallest", "the smallest normal values"},
    {"subnormal", "subnormal values"},
    {"near-half-max", "values whose sum passes the range of a half"},
    {"cancelling", "small values among large ones that cancel"},
    {"hot", "one hot element"},
    {"spike", "one large element"},
    {"few-nonfinite", "a few non-finite values"},
    {"most-nonfinite", "mostly non-finite values"},
    {"all-nonfinite", "only non-finite values"},
    {"one-finite", "one finite element"},
    {"unused-nonfinite", "non-finite values that the reference does not use"},
});

const PatternText& TextOf(Pattern pattern) { return kPatternTexts[static_cast<size_t>(pattern)]; }

bool HasHotElement(Pattern pattern) {
  return pattern == Pattern::kHot || pattern == Pattern::kSpike || pattern == Pattern::kOneFinite;
}

absl::StatusOr<Sizes> ParseReplaySizes(const Manifest& manifest, std::string_view text) {
  const std::vector<std::string_view> pairs =
      text.empty() ? std::vector<std::string_view>() : Split(text, ',');
  Sizes sizes;
  for (const std::string& name : manifest.size_names) {
    const std::string prefix = name + "=";
    const auto pair =
        std::ranges::find_if(pairs, [&](std::string_view piece) { return piece.starts_with(prefix); });
    const int64_t size = pair == pairs.end() ? -1 : ParseInteger(pair->substr(prefix.size())).value_or(-1);
    if (size < 0) return InvalidArgument("the case to replay gives no size `{}`", name);
    sizes.push_back(size);
  }
  if (pairs.size() != sizes.size())
    return InvalidArgument("the case to replay has a size that the manifest lacks");
  return sizes;
}

absl::StatusOr<std::vector<size_t>> ParseEntries(const Manifest& manifest, std::string_view text,
                                                 std::string_view what, bool (*fits)(const Parameter&)) {
  std::vector<size_t> entries;
  if (text.empty()) return entries;
  for (const std::string_view name : Split(text, ',')) {
    const size_t index = entries.emplace_back(manifest.IndexOf(name));
    if (index == manifest.parameters.size() || !fits(manifest.parameters[index]))
      return InvalidArgument("there is no {} {}", what, Quoted(name));
  }
  return entries;
}

absl::StatusOr<std::map<size_t, View>> ParseViews(const Manifest& manifest, const std::string& text) {
  std::map<size_t, View> views;
  std::string layout;
  std::string name;
  for (re2::StringPiece rest(text); RE2::Consume(&rest, R"(/(\w+):(\w+))", &layout, &name);) {
    const auto view = static_cast<View>(std::ranges::find(kViewNames, layout) - kViewNames.begin());
    const size_t index = manifest.IndexOf(name);
    if (index == manifest.parameters.size() ||
        std::ranges::count(manifest.parameters[index].views, view) == 0)
      return InvalidArgument("there is no parameter {} with the layout {}", Quoted(name), Quoted(layout));
    views[index] = view;
  }
  return views;
}

std::string ReplayOfEntries(const Manifest& manifest, std::string_view mark,
                            std::span<const size_t> entries) {
  std::string text;
  for (const size_t index : entries)
    text.append(text.empty() ? mark : ",").append(manifest.parameters[index].entry);
  return text;
}

}  // namespace

absl::Status CheckAllowed(const Manifest& manifest, const Case& probe_case) {
  KG_RETURN_IF_ERROR(CheckWhere(manifest, probe_case.sizes));
  std::set<size_t> taken(probe_case.nulls.begin(), probe_case.nulls.end());
  for (const size_t index : probe_case.aliases) {
    const Parameter& output = manifest.parameters[index];
    if (taken.insert(index).second && taken.insert(manifest.IndexOf(output.may_alias)).second &&
        CanAlias(manifest, index, probe_case.sizes))
      continue;
    return InvalidArgument("`{}` and `{}` cannot be one buffer at {}", output.entry, output.may_alias,
                           manifest.Describe(probe_case.sizes));
  }
  return absl::OkStatus();
}

std::string Describe(const Manifest& manifest, const Case& probe_case) {
  std::vector<std::string> parts;
  if (probe_case.fixed) parts.push_back(fmt::format("fixed case {}", *probe_case.fixed + 1));
  if (!probe_case.sizes.empty()) parts.push_back(manifest.Describe(probe_case.sizes));
  if (probe_case.IsAwkward()) {
    parts.emplace_back(TextOf(probe_case.pattern).words);
    if (probe_case.only) parts.back() += " in " + manifest.parameters[*probe_case.only].name;
  }
  for (const size_t index : probe_case.nulls) parts.push_back(manifest.parameters[index].entry + " null");
  for (const size_t index : probe_case.aliases)
    parts.push_back(fmt::format("{} and {} as one buffer", manifest.parameters[index].entry,
                                manifest.parameters[index].may_alias));
  for (const auto& [index, view] : probe_case.views)
    parts.push_back(
        fmt::format("{} {}", manifest.parameters[index].entry, kViewNames[static_cast<size_t>(view)]));
  if (probe_case.after) parts.push_back("after a call with " + manifest.Describe(*probe_case.after));
  return parts.empty() ? "drawn values" : Join(parts, ", ");
}

std::string ToReplay(const Manifest& manifest, const Case& probe_case) {
  if (probe_case.fixed) return fmt::format("case:{}/{}", *probe_case.fixed + 1, probe_case.draw);
  std::string values(TextOf(probe_case.pattern).name);
  if (HasHotElement(probe_case.pattern)) values += fmt::format(":{}", probe_case.hot_index);
  if (probe_case.only) values += "@" + manifest.parameters[*probe_case.only].name;
  std::string views;
  for (const auto& [index, view] : probe_case.views)
    views += fmt::format("/{}:{}", kViewNames[static_cast<size_t>(view)], manifest.parameters[index].entry);
  return fmt::format("{}/{}/{}{}{}{}{}", manifest.Describe(probe_case.sizes, ","), values, probe_case.draw,
                     ReplayOfEntries(manifest, "/null:", probe_case.nulls),
                     ReplayOfEntries(manifest, "/alias:", probe_case.aliases),
                     probe_case.after ? "/after:" + manifest.Describe(*probe_case.after, ",") : "", views);
}

absl::StatusOr<Case> ParseReplay(const Manifest& manifest, std::string_view text) {
  const re2::StringPiece whole(text.data(), text.size());
  Case parsed;
  if (size_t number = 0; RE2::FullMatch(whole, R"(case:(\d+)/(\d+))", &number, &parsed.draw)) {
    if (number == 0 || number > manifest.cases.size())
      return InvalidArgument("there is no fixed case {}", number);
    parsed.fixed = number - 1;
    parsed.sizes = manifest.cases[number - 1].sizes;
    return parsed;
  }
  std::string sizes;
  std::string pattern;
  std::string hot_index;
  std::string only;
  std::string nulls;
  std::string aliases;
  std::string after;
  std::string views;
  if (!RE2::FullMatch(whole,
                      R"(([^/]*)/([a-z-]+)(?::(\d+))?(?:@([\w.]+))?/(\d+))"
                      R"((?:/null:([^/]+))?(?:/alias:([^/]+))?(?:/after:([^/]+))?((?:/[a-z]+:\w+)*))",
                      &sizes, &pattern, &hot_index, &only, &parsed.draw, &nulls, &aliases, &after, &views)) {
    return InvalidArgument("cannot replay {}: expected a case as a finding prints it, such as n=33/drawn/7",
                           Quoted(text));
  }
  if (!manifest.reference) return InvalidArgument("without a reference, only a fixed case can be replayed");
  KG_ASSIGN_OR_RETURN(parsed.sizes, ParseReplaySizes(manifest, sizes));
  const auto* const known = std::ranges::find(kPatternTexts, pattern, &PatternText::name);
  if (known == kPatternTexts.end())
    return InvalidArgument("there is no pattern of values called {}", Quoted(pattern));
  parsed.pattern = static_cast<Pattern>(known - kPatternTexts.begin());
  parsed.hot_index = ParseInteger(hot_index).value_or(0);
  KG_ASSIGN_OR_RETURN(parsed.nulls, ParseEntries(manifest, nulls, "nullable parameter",
                                                 [](const Parameter& each) { return each.is_nullable; }));
  KG_ASSIGN_OR_RETURN(parsed.aliases,
                      ParseEntries(manifest, aliases, "`may_alias` on",
                                   [](const Parameter& each) { return !each.may_alias.empty(); }));
  KG_RETURN_IF_ERROR(CheckAllowed(manifest, parsed));
  KG_ASSIGN_OR_RETURN(parsed.views, ParseViews(manifest, views));
  if (!after.empty()) {
    KG_ASSIGN_OR_RETURN(parsed.after, ParseReplaySizes(manifest, after));
  }
  if (only.empty()) return parsed;
  const auto parameter = std::ranges::find(manifest.parameters, only, &Parameter::name);
  if (parameter == manifest.parameters.end()) return InvalidArgument("there is no parameter `{}`", only);
  parsed.only = parameter - manifest.parameters.begin();
  return parsed;
}

}  // namespace kernelgraph::kernels

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "base/string_map.h"
#include "base/strings.h"
#include "kernels/probe/comparison.h"
#include "ontology/verdicts/baseline/changes.h"

namespace kernelgraph::ontology {
namespace {

using kernels::Manifest;
using kernels::Parameter;

bool IsNarrower(const kernels::SizeRange& now, const kernels::SizeRange& old) {
  return now.lowest() > old.lowest() || now.highest() < old.highest() || now.last_index() < old.last_index();
}

// Whether each of `old` has its like in `now`. To count them would let one be swapped for an easier one.
template <typename Items, typename Equal = std::equal_to<>>
bool KeepsAll(const Items& old, const Items& now, const Equal& equal = {}) {
  return std::ranges::all_of(old, [&](const auto& item) {
    return std::ranges::any_of(now, [&](const auto& kept) { return equal(item, kept); });
  });
}

bool AreSameNumber(double one, double other) {
  return one == other || (std::isnan(one) && std::isnan(other));
}

bool AreSameValues(const std::pair<const size_t, kernels::FixedCase::Values>& one,
                   const std::pair<const size_t, kernels::FixedCase::Values>& other) {
  const auto same = [](kernels::Number a, kernels::Number b) {
    return a == b || (std::isnan(a) && std::isnan(b));
  };
  const auto same_element = [&](const auto& a, const auto& b) {
    return a.first == b.first && same(a.second, b.second);
  };
  return one.first == other.first && one.second.listed.bytes() == other.second.listed.bytes() &&
         same(one.second.rest, other.second.rest) &&
         std::ranges::equal(one.second.scattered, other.second.scattered, same_element);
}

bool KeepsCases(const Manifest& old, const Manifest& now) {
  return KeepsAll(old.cases, now.cases, [&](const kernels::FixedCase& was, const kernels::FixedCase& is) {
    return old.Describe(was.sizes) == now.Describe(is.sizes) &&
           std::ranges::equal(was.given, is.given, AreSameValues) &&
           KeepsAll(was.expected, is.expected, AreSameValues);
  });
}

std::string DescribeLaunch(const kernels::LaunchRule& launch) {
  std::string text = launch.shared_bytes.text();
  for (size_t axis = 0; axis < launch.items.size(); ++axis)
    text += fmt::format("; {} by {}", launch.items[axis].text(), launch.group[axis].text());
  for (const kernels::Expression& axis : launch.cluster) text += " in " + axis.text();
  if (launch.is_cooperative) text += ", cooperative";
  return text;
}

// The paths of its sources with their includes, or of its libraries.
std::set<std::string> PathsOf(const kernels::Implementation& implementation, const kernels::FileSet& files) {
  std::set<std::string> paths;
  for (const auto& [architecture, code] : implementation.codes) {
    std::ranges::copy(files.Closure(code.source), std::inserter(paths, paths.end()));
    paths.insert(code.companions.begin(), code.companions.end());
  }
  return paths;
}

// A variant, and the manifest that has its files.
struct Variant {
  const Manifest& own;
  const Manifest& whole;
};

// All that decides how fast a timing baseline is. The files, options and launch that it shares with the
// kernel are left out, since to work on the kernel changes those.
std::vector<std::string> DescribeBaseline(kernels::Backend backend, const Variant& variant) {
  const kernels::Implementation& baseline = variant.own.timing->baseline.at(backend);
  const kernels::Implementation* found = FindOrNull(variant.own.implementations, backend);
  const kernels::Implementation kernel = found == nullptr ? kernels::Implementation() : *found;
  std::vector<std::string> parts = {baseline.entry};
  if (baseline.calls.setup != kernel.calls.setup) parts.push_back(baseline.calls.setup);
  if (DescribeLaunch(baseline.launch) != DescribeLaunch(kernel.launch))
    parts.push_back(DescribeLaunch(baseline.launch));
  for (const auto& [architecture, code] : baseline.codes) {
    const kernels::Code* alike = FindOrNull(kernel.codes, architecture);
    const bool shares_options = alike != nullptr && alike->options == code.options;
    parts.push_back(fmt::format("{} {} {}", architecture, code.source,
                                shares_options ? "" : "with " + Join(code.options, " ")));
  }
  const kernels::FileSet& files = variant.whole.files;
  const std::set<std::string> shared = PathsOf(kernel, files);
  for (const std::string& path : PathsOf(baseline, files)) {
    if (!shared.contains(path)) parts.push_back(files.contents().at(path));
  }
  return parts;
}

void CompareTimings(const Variant& old, const Variant& now, ChangeList& list) {
  const kernels::TimingRule& was = *old.own.timing;
  const kernels::TimingRule& is = *now.own.timing;
  const auto same_sizes = [&](const auto& a, const auto& b) {
    return old.own.Describe(a) == now.own.Describe(b);
  };
  if (!KeepsAll(was.sizes, is.sizes, same_sizes))
    list.Say("its probe times {} sizes", is.sizes.size() < was.sizes.size() ? "fewer" : "other");
  if (was.cold_cache && !is.cold_cache) list.Say("its probe no longer times with a cold cache");
  if (was.baseline.empty() && !is.baseline.empty()) list.Say("its probe now names its own timing baseline");
  const auto same_baseline = [&](const auto& a, const auto& b) {
    return a.first == b.first && DescribeBaseline(a.first, old) == DescribeBaseline(b.first, now);
  };
  if (!KeepsAll(was.baseline, is.baseline, same_baseline))
    list.Say("its probe no longer has the `timing.baseline` that it had");
}

void CompareOutputs(const Parameter& old, const Parameter& now, ChangeList& list) {
  if (old.IsCompared() && !now.IsCompared()) return list.Say("its probe no longer compares {}", now.name);
  if (!now.ranks.empty() && now.ranks != old.ranks) list.Say("{} now has `ranks: {}`", now.name, now.ranks);
  if (now.has_any_order && !old.has_any_order) list.Say("{} now has `order: any`", now.name);
  const kernels::Tolerance& was = old.tolerance;
  const kernels::Tolerance& is = now.tolerance;
  // A rule of its own replaces the defaults, and the two cannot be ordered.
  if (was.HasElementRule() != is.HasElementRule())
    return list.Say("the `tolerance` of {} is of another kind", now.name);
  for (const auto& [key, limit] :
       {std::pair("abs", &kernels::Tolerance::abs), std::pair("rel", &kernels::Tolerance::rel),
        std::pair("ulp", &kernels::Tolerance::ulp)})
    list.CompareLimit(fmt::format("{}.{}", now.name, key), (was.*limit).value_or(0), (is.*limit).value_or(0));
  list.CompareLimit(now.name + ".cos", kernels::Limits::Of(old).cos, kernels::Limits::Of(now).cos, -1);
  list.CompareLimit(now.name + ".maxdiff", kernels::Limits::Of(old).maxdiff,
                    kernels::Limits::Of(now).maxdiff);
}

void CompareInputs(const Parameter& old, const Parameter& now, ChangeList& list) {
  const auto same_fill = [](const kernels::Fill& was, const kernels::Fill& is) {
    using enum kernels::Fill::Kind;
    return (was.kind == is.kind && was.arguments == is.arguments) || (was.kind == kNormal && is.kind == kAny);
  };
  if (now.upkeep != old.upkeep &&
      (now.upkeep == kernels::Upkeep::kReset || old.upkeep == kernels::Upkeep::kKept))
    list.Say("its probe asks less of the scratch buffer {}", now.name);
  if (!KeepsAll(old.fills, now.fills, same_fill))
    list.Say("its probe no longer has a `fill` that {} had", now.name);
  if (!KeepsAll(old.nonfinite, now.nonfinite, AreSameNumber))
    list.Say("its probe tries {} `nonfinite` values in {}",
             now.nonfinite.size() < old.nonfinite.size() ? "fewer" : "other", now.name);
  const auto views_of = [](const Parameter& each) {
    return each.views.empty() ? std::vector{kernels::View::kContiguous} : each.views;
  };
  if (!KeepsAll(views_of(old), views_of(now)))
    list.Say("its probe no longer has a layout that {} had", now.name);
  if (now.may_be_overwritten && !old.may_be_overwritten)
    list.Say("its probe now lets it overwrite {}", now.name);
  if (old.is_nullable && !now.is_nullable) list.Say("its probe no longer passes null for {}", now.name);
  if (now.alignment_bytes > old.alignment_bytes) list.Say("its probe raises the `align` of {}", now.name);
  // A scalar's own value is how the kernel is called, but a field's may stand where any would do.
  if (now.type.is_pointer() && !now.values.empty() && now.values != old.values)
    list.Say("its probe gives {} a `value`", now.name);
  if (old.fills.empty() && old.values.empty() && old.role == kernels::Role::kInput && !now.fills.empty() &&
      !std::ranges::count(now.fills, kernels::Fill::Kind::kAny, &kernels::Fill::kind))
    list.Say("its probe now has a `fill` for {}", now.name);
}

bool AreSameText(const kernels::Expression& one, const kernels::Expression& other) {
  return Join(Words(one.text()), "") == Join(Words(other.text()), "");
}

void CompareStorage(const Parameter& old, const Parameter& now, ChangeList& list) {
  // A change of `type` is the kernel's, but one of `holds` is the probe's alone.
  if (!HoldAlike(old, now) && now.type.element() == old.type.element())
    list.Say("{} now holds something else", now.entry);
  if (!old.storage.strides.empty() &&
      !std::ranges::equal(old.storage.strides, now.storage.strides, AreSameText))
    list.Say("its probe no longer has the `strides` that {} had", now.entry);
  if (old.storage.buffers &&
      !(now.storage.buffers && AreSameText(*old.storage.buffers, *now.storage.buffers)))
    list.Say("its probe has another `count` for {}", now.entry);
  if (!old.may_alias.empty() && now.may_alias != old.may_alias)
    list.Say("its probe no longer runs {} in place of {}", now.entry, old.may_alias);
}

void CompareSizes(const Manifest& old, const Manifest& now, ChangeList& list) {
  for (size_t i = 0; i < old.size_names.size(); ++i) {
    const size_t place = std::ranges::find(now.size_names, old.size_names[i]) - now.size_names.begin();
    if (place == now.size_names.size()) {
      list.Say("its probe no longer has the size {}", old.size_names[i]);
    } else if (IsNarrower(now.size_ranges[place], old.size_ranges[i])) {
      list.Say("its probe tries fewer values of {}", old.size_names[i]);
    }
  }
  for (const kernels::DerivedSize& was : old.derived) {
    const auto is = std::ranges::find(now.derived, was.name, &kernels::DerivedSize::name);
    if (is == now.derived.end() || !AreSameText(*is->value, *was.value))
      list.Say("its probe no longer derives {} as it did", was.name);
  }
  for (const kernels::Expression& condition : now.where) {
    if (std::ranges::none_of(old.where, std::bind_front(AreSameText, condition)))
      list.Say("its probe now tries only sizes where {}", condition.text());
  }
}

void CompareCalls(const Manifest& old, const Manifest& now, ChangeList& list) {
  if (old.environment != now.environment) list.Say("its probe runs under another `env`");
  for (const auto& [backend, was] : old.implementations) {
    const kernels::Implementation* is = FindOrNull(now.implementations, backend);
    if (is == nullptr || !is->is_library) continue;
    if (was.calls.returns_status && !is->calls.returns_status)
      list.Say("its probe no longer has `returns: status`");
    if (!was.calls.teardown.empty() && is->calls.teardown != was.calls.teardown)
      list.Say("its probe no longer has the `teardown` that it had");
    if (is->calls.setup != was.calls.setup && !is->calls.setup.empty())
      list.Say("its probe has another `setup`");
  }
}

void CompareVariants(const Manifest& old, const Manifest& now, ChangeList& list) {
  if (old.deterministic && !now.deterministic) list.Say("its probe is no longer `deterministic`");
  if (!KeepsCases(old, now))
    list.Say("its probe has {} `cases`", now.cases.size() < old.cases.size() ? "fewer" : "other");
  if (now.opts_out_of_sanitizers && !old.opts_out_of_sanitizers)
    list.Say("its probe opts out of the sanitizers");
  else if (!KeepsAll(old.sanitizers, now.sanitizers))
    list.Say("its probe has {} tools under `sanitize`",
             now.sanitizers.size() < old.sanitizers.size() ? "fewer" : "other");
  if (old.reference && old.reference != now.reference)
    list.Say("its probe has {}", now.reference ? "another `reference`" : "no `reference` any more");
  CompareSizes(old, now, list);
  CompareCalls(old, now, list);
  for (const Parameter& parameter : old.parameters) {
    const auto same = std::ranges::find(now.parameters, parameter.name, &Parameter::name);
    if (same == now.parameters.end()) {
      list.Say("its probe no longer has the parameter {}", parameter.name);
      continue;
    }
    CompareInputs(parameter, *same, list);
    if (parameter.field == 0) CompareStorage(parameter, *same, list);
    if (parameter.IsFromReference()) CompareOutputs(parameter, *same, list);
  }
}

// Of the variants that have all its bindings, and perhaps more, one has to be as strict.
std::vector<Weakening> ChangesOfVariant(const Variant& variant, const Manifest& all_now,
                                        const std::string& subject) {
  const Manifest& old = variant.own;
  const Extent of_cases{{Check::kParity, Check::kSafety}};
  ChangeList fewest;
  fewest.SetExtent({{Check::kParity, Check::kTiming, Check::kSafety}});
  fewest.SetSubject(subject);
  fewest.Say("its probe no longer has the variant {}", old.variant_name());
  bool is_found = false;
  for (size_t index = 0; index < all_now.variant_count(); ++index) {
    const Manifest& now = all_now.VariantAt(index);
    if (!KeepsAll(old.bindings, now.bindings)) continue;
    ChangeList own;
    own.SetSubject(subject);
    own.SetExtent(of_cases);
    CompareVariants(old, now, own);
    own.SetExtent({{Check::kTiming}});
    if (old.timing && now.timing) CompareTimings(variant, {now, all_now}, own);
    if (!std::exchange(is_found, true) || own.changes().size() < fewest.changes().size())
      fewest = std::move(own);
  }
  return std::move(fewest.changes());
}

}  // namespace

void CompareProbes(const Manifest& old, const Manifest& now, ChangeList& list) {
  if (old.revision == now.revision) return;
  std::set<std::string> said;
  for (size_t index = 0; index < old.variant_count(); ++index) {
    for (Weakening& change : ChangesOfVariant({old.VariantAt(index), old}, now, list.subject())) {
      if (said.insert(change.text).second) list.changes().push_back(std::move(change));
    }
  }
}

}  // namespace kernelgraph::ontology

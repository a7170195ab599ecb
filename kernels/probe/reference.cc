#include "kernels/probe/reference.h"

#include <algorithm>

#include "base/status.h"
#include "kernels/probe/exchange.h"

namespace kernelgraph::kernels {
namespace {

// Up to this many elements, a reference is always run twice to see that it depends on nothing else.
constexpr size_t kSmallCaseElements = 4096;

bool HoldsPoison(const Array& array, uint64_t bits) {
  for (size_t i = 0, length = array.length(); i < length; ++i) {
    if (array.HasBits(i, bits)) return true;
  }
  return false;
}

absl::Status ExpectRepeat(const Parameter& parameter, const Array& first, std::string_view second) {
  const size_t at = std::ranges::mismatch(first.bytes(), second).in1 - first.bytes().begin();
  if (at == first.bytes().size()) return absl::OkStatus();
  return FailedPrecondition("it does not write {}[{}], or not the same each time", parameter.name,
                            at / SizeOf(first.type()));
}

struct CompiledFunction {
  const Manifest& manifest;
  Sandbox& host;
  Callee callee;
  absl::Duration deadline;

  absl::StatusOr<RunReport> RunRound(uint8_t round, const StageRequest& staged) const {
    const Placement placement{round == 0 ? Placement::Kind::kAtEnd : Placement::Kind::kAtStart};
    absl::StatusOr<RunReport> report =
        host.Run({.placement = placement, .round = round, .deadline = deadline});
    if (report.status().code() == kRanPastDeadline)
      return absl::FailedPreconditionError("it did not end within " + absl::FormatDuration(deadline));
    if (!report.ok()) return absl::FailedPreconditionError(report.status().message());
    if (report->overruns.empty()) return report;
    const auto [argument, element] = report->overruns[0];
    return FailedPrecondition("it wrote {}[{}], which is outside the buffer", staged.arguments[argument].name,
                              element);
  }

  absl::StatusOr<Outputs> operator()(const Case& probe_case, const Inputs& inputs) const {
    StageRequest staged = Staged(manifest, callee, probe_case, inputs);
    KG_RETURN_IF_ERROR(host.Stage(staged));
    for (StagedArgument& argument : staged.arguments) std::string().swap(argument.bytes);
    KG_ASSIGN_OR_RETURN(RunReport first, RunRound(0, staged));
    Outputs outputs = Unstaged(manifest, callee, probe_case, std::move(first.outputs));
    const auto holds_poison = [&](const Array& output) {
      return HoldsPoison(output, PoisonBits(output.type(), probe_case.draw)[0]);
    };
    if (ElementsOf(inputs) > kSmallCaseElements && std::ranges::none_of(outputs, holds_poison))
      return outputs;
    KG_ASSIGN_OR_RETURN(RunReport second, RunRound(1, staged));
    if (second.outputs.empty()) return outputs;
    const Outputs again = Unstaged(manifest, callee, probe_case, std::move(second.outputs));
    for (size_t index = 0; index < outputs.size(); ++index)
      KG_RETURN_IF_ERROR(ExpectRepeat(manifest.parameters[index], outputs[index], again[index].bytes()));
    return outputs;
  }
};

struct AnsweringCommand {
  const Manifest& manifest;
  CommandProcess& command;
  absl::Duration deadline;

  absl::StatusOr<Outputs> Ask(const Case& probe_case, const Inputs& inputs) const {
    Exchange exchange{manifest, probe_case, inputs, {}, probe_case.draw};
    for (size_t index = 0; index < inputs.size(); ++index) {
      if (manifest.parameters[index].IsFromReference()) exchange.wanted.push_back(index);
    }
    KG_ASSIGN_OR_RETURN(auto answers, RunExchange(command, exchange, deadline));
    Outputs outputs(inputs.size());
    for (const size_t index : exchange.wanted) {
      if (!answers.contains(index) && !inputs[index].is_null)
        return FailedPrecondition("it gave no `{}`", manifest.parameters[index].name);
      outputs[index] = std::move(answers[index]);
    }
    return outputs;
  }

  absl::StatusOr<Outputs> operator()(const Case& probe_case, const Inputs& inputs) const {
    KG_ASSIGN_OR_RETURN(Outputs outputs, Ask(probe_case, inputs));
    if (ElementsOf(inputs) > kSmallCaseElements) return outputs;
    KG_ASSIGN_OR_RETURN(const Outputs again, Ask(probe_case, inputs));
    for (size_t index = 0; index < outputs.size(); ++index)
      KG_RETURN_IF_ERROR(ExpectRepeat(manifest.parameters[index], outputs[index], again[index].bytes()));
    return outputs;
  }
};

}  // namespace

bool AreSame(const Outputs& one, const Outputs& other) {
  return std::ranges::equal(one, other,
                            [](const Array& a, const Array& b) { return a.bytes() == b.bytes(); });
}

Reference CompiledReference(const Manifest& manifest, Sandbox& host, Callee callee, absl::Duration deadline) {
  return CompiledFunction{manifest, host, std::move(callee), deadline};
}

Reference CommandReference(const Manifest& manifest, CommandProcess& command, absl::Duration deadline) {
  return AnsweringCommand{manifest, command, deadline};
}

}  // namespace kernelgraph::kernels

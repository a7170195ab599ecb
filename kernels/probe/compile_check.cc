#include "kernels/probe/compile_check.h"

#include <set>

#include "base/status.h"
#include "base/strings.h"
#include "kernels/manifest/todo.h"
#include "kernels/probe/children.h"
#include "kernels/probe/huge_cases.h"
#include "kernels/probe/oracle.h"
#include "kernels/probe/plan.h"
#include "kernels/sandbox/child.h"

namespace kernelgraph::kernels {
namespace {

// Every toolkit that a probe can use has it, and it has bfloat16.
constexpr int kUsualArchitecture = 80;

std::set<int> ArchitecturesFor(const Manifest& manifest, Backend backend) {
  constexpr std::array kKnown = {kUsualArchitecture, 86, 89, 90, 100, 103, 110, 120, 121, 75};
  std::set<int> architectures;
  const Implementation& implementation = manifest.implementations.at(backend);
  const int least = implementation.launch.cluster.empty() ? 0 : kFirstWithClusters;
  for (const auto& entry : implementation.codes) {
    const auto takes_it = [&](int number) {
      return number >= least && entry.second.RunsOn(number) &&
             implementation.CodeFor(fmt::format("sm_{}", number)) == &entry.second;
    };
    const auto* const found = std::ranges::find_if(kKnown, takes_it);
    architectures.insert(found != kKnown.end() ? *found : std::max(entry.first, kUsualArchitecture));
  }
  return architectures;
}

class CompileChecker {
 public:
  CompileChecker(const Manifest& manifest, const ProbeOptions& options, Children children)
      : manifest_(manifest), options_(options), children_(std::move(children)) {}

  absl::StatusOr<CompileCheck> Run(const std::string& architecture) && {
    for (const auto& [backend, implementation] : manifest_.implementations) {
      if (options_.backend.value_or(backend) != backend) continue;
      if (implementation.python && !options_.backend && backend != manifest_.implementations.begin()->first)
        continue;
      if (SpecOf(backend).open_compiler == nullptr) {
        KG_RETURN_IF_ERROR(CheckOn(backend, ""));
        continue;
      }
      if (!architecture.empty()) KG_RETURN_IF_ERROR(CheckOn(backend, architecture));
      for (const int number : architecture.empty() ? ArchitecturesFor(manifest_, backend) : std::set<int>())
        KG_RETURN_IF_ERROR(CheckOn(backend, fmt::format("sm_{}", number)));
    }
    if (check_.compiled.empty() && check_.findings.empty() && check_.unsupported.empty())
      return absl::UnavailableError(Join(check_.absent, "; "));
    return std::move(check_);
  }

 private:
  absl::Status CheckOn(Backend backend, const std::string& architecture) {
    const std::string name(NameOf(backend));
    KG_RETURN_IF_ERROR(children_.StartDevice(
        manifest_, std::string(manifest_.is_python() ? kPythonMark : "") +
                       (architecture.empty() ? name : name + kCompilerMark + architecture)));
    const absl::StatusOr<DeviceInfo> info = children_.device->Describe();
    if (absl::IsUnavailable(info.status())) {
      check_.absent.push_back(MessageOf(info.status()));
      return absl::OkStatus();
    }
    KG_RETURN_IF_ERROR(info.status());
    const size_t troubles = check_.findings.size() + check_.unsupported.size();
    for (size_t index = 0; index < manifest_.variant_count(); ++index) {
      const Manifest& variant = manifest_.VariantAt(index);
      const size_t earlier = check_.findings.size();
      KG_RETURN_IF_ERROR(CheckVariant(variant, backend, info->architecture));
      if (check_.findings.size() > earlier && !variant.bindings.empty())
        check_.findings.back().message.insert(0, fmt::format("with {}: ", variant.variant_name()));
      if (check_.findings.size() + check_.unsupported.size() > troubles) return absl::OkStatus();
    }
    check_.compiled.push_back(
        architecture.empty()
            ? name
            : fmt::format("{} for {}", manifest_.is_python() ? "Triton" : name, architecture));
    return absl::OkStatus();
  }

  absl::Status CheckVariant(const Manifest& variant, Backend backend, const std::string& architecture) {
    const Implementation& implementation = variant.implementations.at(backend);
    const Code* code = implementation.CodeFor(architecture);
    if (code == nullptr) {
      check_.unsupported.push_back(fmt::format("the manifest has no code for {}", architecture));
      return absl::OkStatus();
    }
    // Stand-ins make no cases.
    std::vector<Case> cases;
    if (manifest_.todos.empty()) {
      KG_ASSIGN_OR_RETURN(cases, PlanCases(variant, implementation.launch, options_.seed));
    }
    KG_ASSIGN_OR_RETURN(
        const LoadedFunction kernel,
        LoadImplementation(variant, {backend, implementation, *code, manifest_.files}, *children_.device));
    if (kernel.why_nvcc || kernel.why_other_device) {
      check_.unsupported.push_back(kernel.why_nvcc ? "it needs nvcc: " + *kernel.why_nvcc
                                                   : *kernel.why_other_device);
      return absl::OkStatus();
    }
    const size_t earlier = check_.findings.size();
    const absl::Duration deadline = DeadlineOfReference(manifest_.deadline);
    KG_ASSIGN_OR_RETURN(Reference reference, children_.ReferenceBeside(kernel, variant, manifest_.files,
                                                                       backend, deadline, check_.findings));
    if (cases.empty() || check_.findings.size() > earlier) return absl::OkStatus();
    Oracle oracle(variant, std::move(reference), children_.generator.get(), deadline,
                  /*keeps_subnormals=*/true);
    // The very first may be empty.
    const Case& small = cases[cases.size() / 4];
    KG_ASSIGN_OR_RETURN(const Inputs inputs, oracle.Draw(small));
    KG_RETURN_IF_ERROR(oracle.Expect(small, inputs).status());
    if (!implementation.python || architecture.empty()) return absl::OkStatus();
    // Sizes decide which kernels are launched, and with what constants.
    for (const Case* each : std::array<const Case*, 2>{&small, &cases.back()}) {
      if (check_.findings.size() == earlier && check_.unsupported.empty() && !IsHuge(variant, each->sizes))
        KG_RETURN_IF_ERROR(CompileTriton(variant, kernel.callee, oracle, *each));
    }
    return absl::OkStatus();
  }

  // Triton compiles a kernel only when it is called, and once for each configuration.
  absl::Status CompileTriton(const Manifest& variant, const Callee& callee, Oracle& oracle,
                             const Case& probe_case) {
    KG_ASSIGN_OR_RETURN(const Inputs inputs, oracle.Draw(probe_case));
    KG_RETURN_IF_ERROR(children_.device->Stage(Staged(variant, callee, probe_case, inputs)));
    for (uint64_t next = 0, count = 1; next < count; ++next) {
      KG_ASSIGN_OR_RETURN(const RunReport report, children_.device->Run({.deadline = manifest_.deadline,
                                                                         .reports_outputs = false,
                                                                         .configuration = next}));
      const auto& [fault, configurations, configuration, launched] = report.call;
      count = configurations;
      if (fault && fault->kind == FindingKind::kCompileError) {
        check_.findings.push_back(*fault);
      } else if (fault || launched.empty()) {
        check_.unsupported.push_back(fault ? "without a GPU, " + std::string(FirstLine(fault->message))
                                           : "it launches no Triton kernel");
      } else {
        continue;
      }
      break;
    }
    return absl::OkStatus();
  }

  const Manifest& manifest_;
  const ProbeOptions& options_;
  Children children_;
  CompileCheck check_;
};

}  // namespace

absl::StatusOr<CompileCheck> CheckCompiles(const Manifest& manifest, const ProbeOptions& options,
                                           const std::string& architecture) {
  if (architecture.starts_with("gfx") && !manifest.is_python())
    return InvalidArgument("only a `python` kernel can be compiled for {}", architecture);
  if (std::ranges::any_of(manifest.todos, IsOfSignature)) return CheckSettled(manifest);
  KG_RETURN_IF_ERROR(CheckHasBackend(manifest, options.backend));
  KG_ASSIGN_OR_RETURN(const ScratchFolder scratch, ScratchFolder::Create());
  KG_ASSIGN_OR_RETURN(Children children, Children::Start(manifest, options, scratch));
  return CompileChecker(manifest, options, std::move(children)).Run(architecture);
}

}  // namespace kernelgraph::kernels

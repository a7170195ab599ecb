#include "kernels/probe/variant_probe.h"

#include <re2/re2.h>

#include <algorithm>
#include <ranges>

#include "base/status.h"
#include "base/strings.h"
#include "kernels/backends/shared/stopwatch.h"
#include "kernels/command/imports.h"
#include "kernels/machine.h"
#include "kernels/probe/huge_cases.h"
#include "kernels/probe/loading.h"
#include "kernels/probe/parity.h"
#include "kernels/probe/plan.h"
#include "kernels/probe/sanitizer.h"
#include "kernels/probe/survey.h"
#include "kernels/probe/timing.h"
#include "kernels/python/installation.h"

namespace kernelgraph::kernels {
namespace {

absl::Status CheckStaysInContext(const Code& timed) {
  if (!timed.creates_context) return absl::OkStatus();
  return FailedPrecondition(
      "{} calls cuCtxCreate and so cannot be timed, since the probe's clock sees only the primary context; "
      "use that one, or remove `timing`",
      timed.source);
}

class VariantProber {
 public:
  VariantProber(const Manifest& manifest, size_t index, const ProbeOptions& options, Children& children,
                ProbeResult& result)
      : manifest_(manifest),
        variant_(manifest.VariantAt(index)),
        implementation_(variant_.implementations.at(result.backend)),
        options_(options),
        children_(children),
        result_(result) {}

  absl::Status Run(const std::optional<Case>& replay) {
    code_ = implementation_.CodeFor(result_.device.architecture);
    if (code_ == nullptr) return MarkArchitectureUnsupported();
    if (!implementation_.launch.cluster.empty() &&
        CudaArchitectureNumber(result_.device.architecture) < kFirstWithClusters) {
      return MarkUnsupported(
          {.name = fmt::format("sm_{}", kFirstWithClusters),
           .why = fmt::format("the device is {}, which has no cluster launch", result_.device.architecture),
           .provenance = manifest_.name,
           .remedy = "declare the kernel `not_applicable` there"});
    }
    const size_t earlier_huge_cases = result_.huge_cases.size();
    KG_ASSIGN_OR_RETURN(const std::vector<Case> cases, replay ? std::vector{*replay} : Plan());
    const size_t earlier_findings = result_.findings.size();
    KG_RETURN_IF_ERROR(Timed(result_.phases.compile, [&] { return Compile(); }));
    if (result_.why_unsupported || result_.findings.size() > earlier_findings) return absl::OkStatus();

    Oracle oracle(variant_, reference_, children_.generator.get(), reference_deadline_, KeepsSubnormals());
    const TestBed bed{variant_,
                      implementation_.launch,
                      kernel_.callee,
                      *children_.device,
                      result_.device.guard_pages,
                      result_.deadline,
                      oracle,
                      result_.phases,
                      implementation_.launches_itself(),
                      implementation_.is_library && SpecOf(result_.backend).has_streams,
                      SpecOf(result_.backend).is_simulator};
    KG_ASSIGN_OR_RETURN(const std::unique_ptr<Sanitizing> sanitizing, Timed(result_.phases.sanitizers, [&] {
                          return Sanitizing::Start(
                              {manifest_, *code_, bed, kernel_.request, children_.device->options(), cases},
                              result_);
                        }));
    KG_RETURN_IF_ERROR(CheckParity(bed, cases, result_));
    const auto has_fault = [&] {
      return std::ranges::any_of(result_.findings | std::views::drop(earlier_findings),
                                 [](const Finding& finding) { return IsFault(NameOf(finding.kind)); });
    };
    if (!has_fault()) KG_RETURN_IF_ERROR(TearDown());
    // A probe that proves too little may still be of a kernel that races.
    if (has_fault()) return absl::OkStatus();
    KG_RETURN_IF_ERROR(Timed(result_.phases.sanitizers, [&] { return sanitizing->Finish(result_); }));
    KG_RETURN_IF_ERROR(CheckImports());
    NoteUntriedSizes(earlier_huge_cases);
    if (!variant_.timing || !result_.findings.empty() || replay) return absl::OkStatus();
    result_.lacks_timings = bed.is_simulated;
    if (result_.lacks_timings) return absl::OkStatus();
    return Timed(result_.phases.timing, [&] { return TimeAmidOthers(bed); });
  }

 private:
  absl::StatusOr<std::vector<Case>> Plan() {
    KG_ASSIGN_OR_RETURN(std::vector<Case> cases,
                        PlanCases(variant_, implementation_.launch, options_.seed, KeepsSubnormals()));
    const bool has_huge =
        std::ranges::any_of(cases, [&](const Case& each) { return IsHuge(variant_, each.sizes); });
    const size_t earlier = result_.huge_cases.size();
    cases = WithinMemory(variant_, std::move(cases), AvailableMemoryBytes(), result_.huge_cases);
    if (has_huge || result_.huge_cases.size() == earlier) return cases;
    const auto& [sizes, why_untried] = result_.huge_cases.back();
    return FailedPrecondition("{} cannot be tried: {}", sizes, why_untried);
  }

  void NoteUntriedSizes(size_t first) {
    for (const auto& [sizes, why_untried] : std::span(result_.huge_cases).subspan(first)) {
      if (why_untried.empty()) continue;
      return result_.findings.push_back(
          {FindingKind::kUntried,
           fmt::format("{} was not tried: {}\nProbe it on a larger machine, or lower `sizes`.", sizes,
                       why_untried)});
    }
  }

  // Nobody knows the flags with which a library, PTX or a cubin was built.
  bool KeepsSubnormals() const {
    const BackendSpec& spec = SpecOf(result_.backend);
    if (implementation_.launches_itself() || IsPtxOrCubin(code_->source) ||
        (!spec.subnormal_claim.empty() &&
         std::ranges::count(result_.device.claims, spec.subnormal_claim) == 0))
      return false;
    const RE2 words(std::string{spec.flushing_words});
    const auto flushes = [&](const std::string& text) { return RE2::PartialMatch(text, words); };
    return std::ranges::none_of(code_->options, flushes) &&
           std::ranges::none_of(manifest_.files.Closure(code_->source), [&](const std::string& path) {
             return flushes(manifest_.files.contents().at(path));
           });
  }

  absl::Status MarkUnsupported(const CapabilityRecord& record) {
    const std::string& name = options_.NameOr(result_.machine);
    result_.why_unsupported =
        Decide({&record.name, 1}, {name, result_.backend, std::vector{record}}).explanation;
    return absl::OkStatus();
  }

  absl::Status MarkArchitectureUnsupported() {
    return MarkUnsupported(
        {.name = fmt::format("sm_{}", implementation_.codes.begin()->first),
         .why = fmt::format("the device is {}, and the manifest has code only for later ones",
                            result_.device.architecture),
         .provenance = manifest_.name,
         .remedy = "add a `default` source, or declare the kernel `not_applicable` there"});
  }

  absl::Status Compile() {
    KG_ASSIGN_OR_RETURN(
        kernel_, LoadImplementation(variant_, {result_.backend, implementation_, *code_, manifest_.files},
                                    *children_.device));
    if (kernel_.has_triton && result_.backend == Backend::kCpu && !options_.backend &&
        variant_.implementations.contains(Backend::kInterpreter))
      return absl::Status(kWantsInterpreter, "");
    if (kernel_.why_nvcc) {
      std::vector<CapabilityRecord> records;
      Surveyor(result_.backend, result_.device, options_).Survey("nvcc", records);
      records.at(0).why += "; " + *kernel_.why_nvcc;
      return MarkUnsupported(records[0]);
    }
    if (kernel_.why_other_device) {
      return MarkUnsupported({.name = "target",
                              .why = *kernel_.why_other_device,
                              .provenance = manifest_.name,
                              .remedy = "add code for it, or declare the kernel `not_applicable` there"});
    }
    if (!kernel_.compiler.empty()) result_.compilers.insert(kernel_.compiler);
    if (kernel_.registers > 0) result_.registers = std::max(result_.registers.value_or(0), kernel_.registers);
    KG_ASSIGN_OR_RETURN(reference_,
                        children_.ReferenceBeside(kernel_, variant_, manifest_.files, result_.backend,
                                                  reference_deadline_, result_.findings));
    return absl::OkStatus();
  }

  // A library that has been torn down is not called again, so what follows gets another child.
  absl::Status TearDown() {
    if (!implementation_.is_library) return absl::OkStatus();
    bool has_ended = false;
    for (const Slot slot : {Slot::kKernel, Slot::kBaseline}) {
      const absl::StatusOr<bool> ended = children_.device->TearDown(slot, result_.deadline);
      has_ended |= ended.value_or(true);
      if (!IsKernelFault(ended.status())) {
        KG_RETURN_IF_ERROR(ended.status());
        continue;
      }
      Finding finding = FindingFromFault(ended.status(), result_.deadline);
      if (slot == Slot::kBaseline)
        return FailedPrecondition("the baseline's teardown is broken: {}", finding.message);
      finding.message.insert(0, fmt::format("in its teardown `{}`: ", implementation_.calls.teardown));
      result_.findings.push_back(std::move(finding));
    }
    if (has_ended) children_.device->Stop();
    return absl::OkStatus();
  }

  absl::Status CheckImports() {
    for (const std::string_view role : {"kernel", "reference", "generator"}) {
      if (std::ranges::count(result_.findings, FindingKind::kUntried, &Finding::kind) > 0) break;
      KG_ASSIGN_OR_RETURN(const std::set<std::filesystem::path> imports,
                          ImportsNotedIn(HelperFolder(children_.options.scratch_folder, role)));
      const std::vector<std::string> uncovered =
          UncoveredImports(manifest_, imports, children_.options.scratch_folder);
      if (uncovered.empty()) continue;
      result_.findings.push_back(
          {FindingKind::kUntried,
           fmt::format("the {0} uses {1} from the checkout, which the revision does not cover; list such "
                       "files under `{2}files`",
                       role, ListOf(uncovered), role == "kernel" ? "" : fmt::format("{}.", role))});
    }
    return absl::OkStatus();
  }

  // One process holds one library of a name, so the baseline would run the kernel's.
  absl::Status CheckCompanionsAgree(const Code& older) const {
    for (const std::filesystem::path theirs : older.companions) {
      for (const std::filesystem::path ours : code_->companions) {
        if (theirs.filename() != ours.filename() ||
            manifest_.FilesOfBaseline().contents().at(theirs) == manifest_.files.contents().at(ours))
          continue;
        return FailedPrecondition("the baseline cannot be loaded beside the kernel: each links to its own {}",
                                  ours.filename().string());
      }
    }
    return absl::OkStatus();
  }

  absl::Status TimeAmidOthers(const TestBed& bed) {
    KG_ASSIGN_OR_RETURN(const int before, children_.device->OtherProcesses());
    KG_RETURN_IF_ERROR(Time(bed));
    KG_ASSIGN_OR_RETURN(const int after, result_.findings.empty() ? children_.device->OtherProcesses() : 0);
    result_.other_processes = std::max({result_.other_processes, before, after});
    return result_.findings.empty() ? TearDown() : absl::OkStatus();
  }

  absl::Status Time(const TestBed& bed) {
    KG_RETURN_IF_ERROR(CheckStaysInContext(*code_));
    if (!variant_.HasBaseline(result_.backend)) return MeasureTimings(bed, nullptr, options_, result_);
    const Implementation& baseline = variant_.timing->baseline.at(result_.backend);
    const Code* code = baseline.CodeFor(result_.device.architecture);
    if (code == nullptr) return MeasureTimings(bed, nullptr, options_, result_);
    // A plain launch and one in a graph have different overheads.
    if (baseline.is_library != implementation_.is_library)
      return absl::FailedPreconditionError("a library can be timed only against a library");
    KG_RETURN_IF_ERROR(CheckStaysInContext(*code));
    KG_RETURN_IF_ERROR(CheckCompanionsAgree(*code));
    std::filesystem::path folder;
    if (const std::optional<FileSet>& files = manifest_.timing->baseline_files) {
      KG_ASSIGN_OR_RETURN(folder, files->WriteUnder(children_.options.scratch_folder / "baseline"));
    }
    KG_ASSIGN_OR_RETURN(const LoadedFunction loaded,
                        LoadImplementation(variant_,
                                           {result_.backend, baseline, *code, manifest_.FilesOfBaseline(),
                                            Slot::kBaseline, folder},
                                           *children_.device));
    if (loaded.why_other_device)
      return FailedPrecondition("the baseline cannot run: {}", *loaded.why_other_device);
    if (loaded.finding || loaded.why_nvcc) {
      return FailedPrecondition("the baseline {}", loaded.finding ? "is broken: " + loaded.finding->message
                                                                  : "needs nvcc: " + *loaded.why_nvcc);
    }
    return MeasureTimings(bed, &baseline.launch, options_, result_);
  }

  const Manifest& manifest_;
  const Manifest& variant_;
  const Implementation& implementation_;
  const ProbeOptions& options_;
  Children& children_;
  ProbeResult& result_;
  const absl::Duration reference_deadline_ =
      DeadlineOfReference(std::max(result_.deadline, manifest_.deadline));
  const Code* code_ = nullptr;
  LoadedFunction kernel_;
  Reference reference_;
};

}  // namespace

absl::Status ProbeVariant(const Manifest& manifest, size_t index, const ProbeOptions& options,
                          const std::optional<Case>& replay, Children& children, ProbeResult& result) {
  return VariantProber(manifest, index, options, children, result).Run(replay);
}

}  // namespace kernelgraph::kernels

#include "kernels/probe/children.h"

#include "base/status.h"
#include "kernels/probe/survey.h"
#include "kernels/python/installation.h"
#include "kernels/sandbox/child.h"

namespace kernelgraph::kernels {
namespace {

// Variants differ only in types, which each request tells.
CommandLine CommandOfPythonReference(const Manifest& manifest) {
  JsonWriter function;
  manifest.python_reference->WriteTo(function);
  JsonWriter parameters;
  parameters.BeginArray();
  for (const Parameter& each : manifest.parameters) {
    if (each.field > 0 || each.role == Role::kLocal) continue;
    parameters.BeginObject().Key("name").String(each.entry).Key("passing").String(NameOf(each.passing));
    parameters.Key("of").String(each.gradient_of).EndObject();
  }
  return RuntimeCommand("reference", {function.Finish(), parameters.EndArray().Finish()});
}

}  // namespace

absl::StatusOr<Children> Children::Start(const Manifest& manifest, const ProbeOptions& options,
                                         const ScratchFolder& scratch) {
  Children children{SandboxFor("", options, scratch)};
  KG_ASSIGN_OR_RETURN(children.options.working_folder, manifest.files.WriteUnder(scratch.path() / "files"));
  // A reference sees an 8-bit float as four times its size, and a 16-bit one as twice.
  int64_t factor = 2;
  for (size_t index = 0; index < manifest.variant_count(); ++index) {
    if (std::ranges::any_of(manifest.VariantAt(index).parameters, IsByteFloat, &Parameter::element))
      factor = 4;
  }
  children.options.case_bytes = factor * manifest.memory_limit_bytes;
  const auto options_for = [&](std::string_view target) {
    SandboxOptions own = children.options;
    own.target = target;
    return own;
  };
  if (manifest.python_reference) {
    KG_ASSIGN_OR_RETURN(children.reference, CommandProcess::Start(CommandOfPythonReference(manifest),
                                                                  options_for("reference"), {}));
  } else if (!manifest.reference_command.empty()) {
    KG_ASSIGN_OR_RETURN(children.reference,
                        CommandProcess::Start(manifest.reference_command, options_for("reference"),
                                              manifest.folders_of_commands));
  } else if (manifest.reference) {
    KG_ASSIGN_OR_RETURN(children.host, Sandbox::Start(options_for(kHostTarget)));
  }
  if (!manifest.generator_command.empty()) {
    KG_ASSIGN_OR_RETURN(children.generator,
                        CommandProcess::Start(manifest.generator_command, options_for("generator"),
                                              manifest.folders_of_commands));
  }
  return children;
}

absl::Status Children::StartDevice(const Manifest& manifest, std::string target) {
  SandboxOptions own = options;
  own.target = std::move(target);
  for (const auto& [name, value] : manifest.environment)
    own.more_variables.push_back(fmt::format("{}={}", name, value));
  KG_ASSIGN_OR_RETURN(device, Sandbox::Start(std::move(own)));
  return absl::OkStatus();
}

absl::StatusOr<Reference> Children::ReferenceBeside(const LoadedFunction& kernel, const Manifest& variant,
                                                    const FileSet& files, Backend backend,
                                                    absl::Duration deadline,
                                                    std::vector<Finding>& findings) const {
  if (kernel.finding) findings.push_back(*kernel.finding);
  if (reference != nullptr) return CommandReference(variant, *reference, deadline);
  if (host == nullptr) return Reference();
  const absl::StatusOr<LoadedFunction> loaded = LoadReference(variant, files, backend, *host);
  // A manifest that its own reference contradicts is no ground for a finding.
  if (kernel.finding && !absl::IsInvalidArgument(loaded.status())) return Reference();
  KG_RETURN_IF_ERROR(loaded.status());
  if (loaded->finding) findings.push_back(*loaded->finding);
  return CompiledReference(variant, *host, loaded->callee, deadline);
}

}  // namespace kernelgraph::kernels

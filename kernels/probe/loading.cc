#include "kernels/probe/loading.h"

#include <algorithm>

#include "base/digest.h"
#include "base/status.h"
#include "base/strings.h"
#include "kernels/manifest/variants.h"
#include "kernels/probe/result.h"
#include "kernels/probe/runtimes.h"
#include "kernels/signature/definitions.h"

namespace kernelgraph::kernels {
namespace {

constexpr size_t kMaxCompilerLogBytes = 4000;

// A variable may change what a compiler does.
std::string DigestOf(const FileSet& files, const std::string& source,
                     const std::map<std::string, std::string>& environment = {}) {
  std::string listing;
  for (const auto& [name, value] : environment) listing += Sha256(name) + Sha256(value);
  for (const std::string& path : files.Closure(source))
    listing += Sha256(path) + Sha256(files.contents().at(path));
  return Sha256(listing);
}

// Of several, in branches of an #if or as overloads, the one that is nearest to the promise.
std::optional<Signature> WrittenSignature(const FileSet& files, const std::string& source,
                                          std::string_view name, const Signature& promised) {
  std::vector<Signature> written;
  for (const std::string& path : files.Closure(source)) {
    for (Definition& definition : FindDefinitions(files.contents().at(path))) {
      if (definition.name == name) written.push_back(std::move(definition.signature));
    }
  }
  if (written.empty()) return std::nullopt;
  return std::ranges::max(written, {}, [&](const Signature& signature) {
    return std::tuple(
        !FirstDifference(promised, signature),
        std::ranges::equal(promised, signature, {}, &SignatureParameter::name, &SignatureParameter::name),
        promised.size() == signature.size());
  });
}

// A record that is passed by value, or to the manifest's own reference, shows the manifest to be wrong. One
// that only the kernel points to is of the kernel's making.
absl::StatusOr<std::optional<Finding>> CheckSignature(const Manifest& variant, const Callee& callee,
                                                      std::string_view path, std::string_view name,
                                                      const Signature& declared) {
  const Signature promised = callee.SignatureIn(variant);
  std::optional<std::string> difference = FirstDifference(promised, declared);
  if (const auto misfit = difference ? std::nullopt : FirstRecordMisfit(promised, declared)) {
    const Parameter& parameter = variant.parameters[callee.parameters[misfit->parameter]];
    if (callee.is_reference || !parameter.type.is_pointer()) {
      const Problem& place =
          parameter.record->place.file.empty() ? variant.sizes_place : parameter.record->place;
      return InputError(place.file, place.position, "{} in {}", misfit->text, path);
    }
    difference = misfit->text;
  }
  if (!difference) return std::nullopt;
  return Finding{FindingKind::kSignature,
                 fmt::format("`{0}` in {1}: {2}\nmanifest: {0}({3})\ncompiled: {0}({4})", name, path,
                             *difference, ToString(promised), ToString(declared))};
}

// A reference may take any buffer as `void*`, and records as bytes. Its struct for a vector may have any
// name.
void ForgiveUntyped(const Signature& promised, Signature& declared) {
  for (size_t i = 0; i < std::min(promised.size(), declared.size()); ++i) {
    ParameterType& own = declared[i].type;
    const bool is_bytes = own.element() && SizeOf(*own.element()) == 1 && own.is_pointer();
    if (own.is_void() || (promised[i].type.is_record() && (is_bytes || own.vector())))
      own.base = promised[i].type.base;
  }
}

// A reference may be a template over the variants' names, which its call then deduces.
void ResolveTemplateTypes(const Bindings& bindings, Signature& written) {
  for (SignatureParameter& parameter : written) {
    const std::string substituted = Substituted(parameter.type.base, bindings);
    if (substituted.ends_with('>')) parameter.type.base = substituted;
    const std::optional<ElementType> element = ParseElementType(substituted);
    if (!element || parameter.type.element()) continue;
    parameter.type.base = NameOf(ReferenceTypeOf(*element));
    // The source need not include <stdint.h>, but both compilers have these.
    if (parameter.type.base.ends_with("_t"))
      parameter.type.base =
          fmt::format("__{}INT{}_TYPE__", LowestOf(*element) < 0 ? "" : "U", 8 * SizeOf(*element));
  }
}

std::string Abridged(std::string_view log) {
  log = Trim(log);
  if (log.size() <= kMaxCompilerLogBytes) return std::string(log);
  return fmt::format("{}\n...",
                     log.substr(0, std::min(log.rfind('\n', kMaxCompilerLogBytes), kMaxCompilerLogBytes)));
}

}  // namespace

absl::StatusOr<LoadedFunction> LoadImplementation(const Manifest& variant, const KernelToLoad& kernel,
                                                  Sandbox& device) {
  const auto& [backend, implementation, code, files, slot, folder] = kernel;
  const std::string& path = code.source;
  const std::string& entry = implementation.entry;
  const bool is_library = implementation.is_library;
  LoadedFunction loaded{Callee::Of(variant, SpecOf(backend).takes_local_pointers, false)};
  loaded.callee.result = implementation.calls.result;
  if (implementation.python) {
    loaded.request = {slot, {.python = implementation.python}, folder};
    KG_ASSIGN_OR_RETURN(const LoadReport report, device.Load(loaded.request));
    loaded.has_triton = report.has_triton;
    return loaded;
  }
  const Signature promised = loaded.callee.SignatureIn(variant);
  loaded.request = {slot,
                    {path, entry, code.options, is_library ? "" : DigestOf(files, path, variant.environment),
                     promised, is_library, code.companions, code.compiler, implementation.calls},
                    folder};
  absl::StatusOr<LoadReport> answer = device.Load(loaded.request);
  if (is_library && LacksNewerRuntime(answer.status())) {
    device.Preload(OwnRuntimesOf(loaded.request.source, folder.empty() ? device.options().working_folder
                                                                       : std::filesystem::path(folder)));
    answer = device.Load(loaded.request);
  }
  // Its initializers have run, and may have ended the child. That is no fault of the machine's.
  if (is_library && absl::IsInternal(answer.status()))
    return FailedPrecondition("{} cannot be loaded: {}", path, MessageOf(answer.status()));
  KG_ASSIGN_OR_RETURN(LoadReport report, std::move(answer));
  loaded.registers = report.registers;
  loaded.compiler = report.compiler;
  if (report.outcome == LoadReport::Outcome::kNeedsNvcc) {
    loaded.why_nvcc = Trim(FirstLine(Trim(report.log)));
  } else if (report.outcome == LoadReport::Outcome::kNeedsOtherDevice) {
    loaded.why_other_device = report.log;
  } else if (report.outcome == LoadReport::Outcome::kCompileError) {
    loaded.finding = {FindingKind::kCompileError,
                      fmt::format("{} does not compile\n{}", path, Abridged(report.log))};
  } else if (report.outcome == LoadReport::Outcome::kNoEntryPoint) {
    loaded.finding = {FindingKind::kSignature,
                      is_library ? fmt::format(R"({} exports no `{}`; is it extern "C"?)", path, report.log)
                                 : fmt::format("{} has no single kernel called `{}`", path, entry)};
  } else if (!is_library) {
    // The CUDA compilers tell types but no names, so those come from the text, unless a macro wrote it.
    Signature& declared = report.declared;
    if (!declared.empty() && declared[0].name.empty() && declared[0].size_bytes == 0) {
      const Signature written =
          WrittenSignature(files, path, Unqualified(entry), promised).value_or(declared);
      for (size_t i = 0; written.size() == declared.size() && i < declared.size(); ++i)
        declared[i].name = written[i].name;
    }
    KG_ASSIGN_OR_RETURN(loaded.finding, CheckSignature(variant, loaded.callee, path, entry, declared));
  }
  return loaded;
}

absl::StatusOr<LoadedFunction> LoadReference(const Manifest& variant, const FileSet& files, Backend backend,
                                             Sandbox& host) {
  const std::string& path = *variant.reference;
  LoadedFunction loaded{Callee::Of(variant, true, true)};
  Signature promised = loaded.callee.SignatureIn(variant);
  const std::string usual_name = fmt::format("{}_reference", Unqualified(variant.kernel));
  std::string name = usual_name;
  std::optional<Signature> written = WrittenSignature(files, path, name, promised);
  if (!written) {
    name = fmt::format("{}_reference", Unqualified(variant.implementations.at(backend).entry));
    written = WrittenSignature(files, path, name, promised);
  }
  if (!written) {
    loaded.finding = {FindingKind::kSignature,
                      fmt::format("{} does not define {}({})", path, usual_name, ToString(promised))};
    return loaded;
  }
  if (const Callee shorter = Callee::Of(variant, false, true); written->size() == shorter.parameters.size()) {
    loaded.callee = shorter;
    promised = shorter.SignatureIn(variant);
  }
  ResolveTemplateTypes(variant.bindings, *written);
  for (size_t i = 0; i < written->size(); ++i) {
    ParameterType& type = (*written)[i].type;
    const bool is_struct = type.vector() || type.base.starts_with("struct ") ||
                           (i < promised.size() && promised[i].type.is_record());
    if (is_struct && !type.element() && !type.is_void()) type.record_bytes = kOtherRecordBytes;
  }
  KG_ASSIGN_OR_RETURN(LoadReport report,
                      host.Load({Slot::kKernel, {path, name, {}, DigestOf(files, path), *written}}));
  if (report.outcome != LoadReport::Outcome::kLoaded) {
    return FailedPrecondition("the reference {} does not compile\n{}", path, Abridged(report.log));
  }
  ForgiveUntyped(promised, report.declared);
  KG_ASSIGN_OR_RETURN(loaded.finding, CheckSignature(variant, loaded.callee, path, name, report.declared));
  return loaded;
}

}  // namespace kernelgraph::kernels

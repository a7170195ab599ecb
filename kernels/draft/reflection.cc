#include "kernels/draft/reflection.h"

#include <absl/cleanup/cleanup.h>
#include <re2/re2.h>

#include <algorithm>
#include <set>

#include "base/child_process.h"
#include "base/files.h"
#include "base/scratch.h"
#include "base/status.h"
#include "base/strings.h"
#include "kernels/backends/cuda/toolkit.h"
#include "kernels/draft/reflected_types.h"
#include "kernels/manifest/implementation.h"
#include "kernels/signature/definitions.h"
#include "kernels/signature/symbol.h"

namespace kernelgraph::kernels {
namespace {

// libclang has no cursor for OpenCL's `kernel`, so a macro adds one that it has.
constexpr const char* kKernelMark = "kernelgraph_kernel";

std::vector<std::string> OpenClArguments() {
  return {"-xcl", "-cl-std=CL2.0", "-Dkernel=__kernel",
          fmt::format(R"(-D__kernel=__kernel __attribute__((annotate("{}"))))", kKernelMark)};
}

absl::StatusOr<std::vector<std::string>> CudaArguments(const std::filesystem::path& scratch) {
  std::vector<std::string> arguments = {
      "-xcuda",  "--cuda-device-only",      "--cuda-gpu-arch=sm_80", "-nocudalib", "-std=c++17",
      "-Xclang", "-target-sdk-version=11.0"};
  // Older demanglers do not know how later versions write a function as a template's argument.
  arguments.emplace_back("-fclang-abi-compat=12");
  for (const std::filesystem::path& toolkit : ToolkitFolders()) {
    if (!Exists(toolkit / "include/cuda_runtime.h")) continue;
    // Clang's own header includes it, and toolkits since 12 have none.
    KG_RETURN_IF_ERROR(ReplaceFile(scratch / "texture_fetch_functions.h", ""));
    arguments.insert(arguments.end(), {"--cuda-path=" + toolkit.string(), "-idirafter", scratch, "-isystem",
                                       toolkit / "include/cccl"});
    return arguments;
  }
  return absl::UnavailableError("the CUDA toolkit's headers were not found; set CUDA_HOME");
}

class KernelFinder {
 public:
  KernelFinder(const Libclang& clang, std::filesystem::path unit) : clang_(clang), unit_(std::move(unit)) {}

  std::vector<SourceKernel> FindIn(CXCursor root) && {
    std::vector<CXCursor> pending = {root};
    while (!pending.empty()) {
      const CXCursor cursor = pending.back();
      pending.pop_back();
      const bool is_use = cursor.kind == CXCursor_DeclRefExpr || cursor.kind == CXCursor_MemberRefExpr;
      // Only by way of its use is a template's instance, and what that launches, to be seen.
      if (const std::optional<CXCursor> instance = is_use ? NewInstanceAt(cursor) : std::nullopt)
        pending.push_back(*instance);
      if (cursor.kind == CXCursor_FunctionTemplate || IsOfSystem(cursor)) continue;
      const std::vector<CXCursor> children = clang_.ChildrenOf(cursor);
      if (cursor.kind == CXCursor_FunctionDecl &&
          std::ranges::any_of(children, [&](CXCursor child) { return MarksKernel(child); })) {
        if (clang_.clang_isCursorDefinition(cursor) != 0) Add(cursor);
      } else {
        pending.insert(pending.end(), children.rbegin(), children.rend());
      }
    }
    return std::move(kernels_);
  }

 private:
  bool IsOfSystem(CXCursor cursor) const {
    return cursor.kind < CXCursor_FirstRef &&
           clang_.clang_Location_isInSystemHeader(clang_.clang_getCursorLocation(cursor)) != 0;
  }

  bool MarksKernel(CXCursor child) const {
    return child.kind == CXCursor_CUDAGlobalAttr ||
           (child.kind == CXCursor_AnnotateAttr &&
            clang_.Take(clang_.clang_getCursorSpelling(child)) == kKernelMark);
  }

  std::optional<CXCursor> NewInstanceAt(CXCursor use) {
    const CXCursor used = clang_.clang_getCursorDefinition(clang_.clang_getCursorReferenced(use));
    const bool is_instance = (used.kind == CXCursor_FunctionDecl || used.kind == CXCursor_CXXMethod) &&
                             clang_.clang_Cursor_isNull(clang_.clang_getSpecializedCursorTemplate(used)) == 0;
    return is_instance && instances_.insert(used.data[0]).second ? std::optional(used) : std::nullopt;
  }

  void Add(CXCursor function) {
    const std::string name = clang_.Take(clang_.clang_getCursorSpelling(function));
    std::string entry = FunctionOfSymbol(clang_.Take(clang_.clang_Cursor_getMangling(function)));
    // A function as a template's argument is demangled with its parameters.
    RE2::GlobalReplace(&entry, R"(&\((?:[\w:*& ]+ )?([\w:]+(?:<[^()]*>)?)\([^()]*\)\))", R"(&\1)");
    if (!IsEntry(entry) || Unqualified(entry) != name) return;
    CXFile file = nullptr;
    clang_.clang_getExpansionLocation(clang_.clang_getCursorLocation(function), &file, nullptr, nullptr,
                                      nullptr);
    const std::filesystem::path path =
        (unit_.parent_path() / clang_.Take(clang_.clang_getFileName(file))).lexically_normal();
    const auto known = std::ranges::find_if(
        kernels_, [&](const SourceKernel& kernel) { return kernel.name == name && kernel.file == path; });
    if (known == kernels_.end()) {
      ReflectParameters(clang_, function, kernels_.emplace_back(SourceKernel{name, path, unit_, {entry}}));
    } else if (std::ranges::count(known->entries, entry) == 0) {
      known->entries.push_back(entry);
    }
  }

  const Libclang& clang_;
  std::filesystem::path unit_;
  std::set<const void*> instances_;
  std::vector<SourceKernel> kernels_;
};

}  // namespace

absl::StatusOr<std::vector<SourceKernel>> ReflectKernels(const std::filesystem::path& unit,
                                                         std::string_view text, Backend backend,
                                                         std::span<const std::string> options) {
  static const absl::StatusOr<Libclang> clang = Libclang::Open();
  if (!clang.ok())
    return absl::UnavailableError("libclang was not found; install it, or set KERNELGRAPH_LIBCLANG");
  KG_ASSIGN_OR_RETURN(const ScratchFolder scratch, ScratchFolder::Create());
  KG_ASSIGN_OR_RETURN(std::vector<std::string> arguments,
                      backend == Backend::kCuda ? CudaArguments(scratch.path()) : OpenClArguments());
  const std::string folder = unit.parent_path();
  arguments.insert(arguments.end(), {"-w", "-ferror-limit=0", "-I" + folder});
  for (size_t i = 0; i < options.size(); ++i) {
    const std::string& option = options[i];
    if (option.starts_with("-I")) {
      arguments.push_back("-I" + (unit.parent_path() / option.substr(2)).string());
    } else if (option == "-include" && i + 1 < options.size()) {
      const std::string& forced = options[++i];
      const std::filesystem::path beside = unit.parent_path() / forced;
      arguments.insert(arguments.end(), {"-include", Exists(beside) ? beside.string() : forced});
    } else if (RE2::PartialMatch(option, "^-(D|U|std=|cl-std=)")) {
      arguments.push_back(option);
    }
  }

  CXIndex index = clang->clang_createIndex(/*excludeDeclarationsFromPCH=*/0, /*displayDiagnostics=*/0);
  const absl::Cleanup dispose_of_index = [&] { clang->clang_disposeIndex(index); };
  CXUnsavedFile decoded{unit.c_str(), text.data(), text.size()};
  CXTranslationUnit parsed = clang->clang_parseTranslationUnit(
      index, unit.c_str(), NullTerminated(arguments).data(), static_cast<int>(arguments.size()), &decoded, 1,
      CXTranslationUnit_KeepGoing);
  if (parsed == nullptr) return absl::UnavailableError("libclang gave up on it");
  const absl::Cleanup dispose_of_unit = [&] { clang->clang_disposeTranslationUnit(parsed); };
  return KernelFinder(*clang, unit).FindIn(clang->clang_getTranslationUnitCursor(parsed));
}

}  // namespace kernelgraph::kernels

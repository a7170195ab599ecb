#include "kernels/backends/opencl/program.h"

#include <re2/re2.h>

#include "base/strings.h"
#include "kernels/backends/opencl/oclgrind.h"
#include "kernels/backends/shared/compile_cache.h"

namespace kernelgraph::kernels {
namespace {

struct OpenClProgram {
  Owned<cl_program> program;  // null if it did not compile
  std::string log;
};

absl::StatusOr<OpenClProgram> BuildProgram(cl_context context, cl_device_id device,
                                           const KernelSource& source, std::string_view appendix) {
  // Some drivers key their cache by this text alone, so it has to change with any included file.
  std::string text = fmt::format("// {}\n{}", source.digest, IsUnderOclgrind() ? OclgrindPrelude() : "");
  for (const std::string& forced : ForcedIncludes(source.options))
    text += fmt::format("#include \"{}\"\n", forced);
  text += fmt::format("#include \"{}\"\n{}\n", source.path, appendix);
  const char* lines = text.c_str();
  KG_ASSIGN_OR_RETURN(Owned<cl_program> program,
                      KG_OPENCL_CREATE(clCreateProgramWithSource, context, 1U, &lines, nullptr));
  std::string options = fmt::format("{} -I . -cl-kernel-arg-info", Join(source.options, " "));
  // It is no option of OpenCL's.
  RE2::GlobalReplace(&options, kForcedInclude, "");
  const cl_int code = OpenCl().clBuildProgram(program.get(), 1, &device, options.c_str(), nullptr, nullptr);
  if (code == CL_SUCCESS) return OpenClProgram{std::move(program)};
  if (code != CL_BUILD_PROGRAM_FAILURE && code != CL_INVALID_BUILD_OPTIONS)
    return OpenClStatus(code, "clBuildProgram");
  KG_ASSIGN_OR_RETURN(std::string log,
                      KG_OPENCL_TEXT(clGetProgramBuildInfo, program.get(), device, CL_PROGRAM_BUILD_LOG));
  return OpenClProgram{.log = code == CL_INVALID_BUILD_OPTIONS ? "invalid options\n" + log : log};
}

absl::StatusOr<SignatureParameter> DeclaredParameter(cl_kernel kernel, cl_uint index) {
  SignatureParameter parameter;
  KG_ASSIGN_OR_RETURN(parameter.name, KG_OPENCL_TEXT(clGetKernelArgInfo, kernel, index, CL_KERNEL_ARG_NAME));
  // PoCL renames built-in functions such as `step` by macros, and so any parameter of such a name.
  RE2::Replace(&parameter.name, "^_cl_", "");
  KG_ASSIGN_OR_RETURN(const std::string type,
                      KG_OPENCL_TEXT(clGetKernelArgInfo, kernel, index, CL_KERNEL_ARG_TYPE_NAME));
  cl_kernel_arg_type_qualifier qualifiers = 0;
  cl_kernel_arg_address_qualifier space = 0;
  KG_OPENCL(clGetKernelArgInfo, kernel, index, CL_KERNEL_ARG_TYPE_QUALIFIER, sizeof(qualifiers), &qualifiers,
            nullptr);
  KG_OPENCL(clGetKernelArgInfo, kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof(space), &space,
            nullptr);
  parameter.type = ParameterType::Parse(type);
  // A typedef may hide the star, but only a pointer has an address space.
  if (space != CL_KERNEL_ARG_ADDRESS_PRIVATE) {
    parameter.type.pointer_depth = std::max(parameter.type.pointer_depth, 1);
    parameter.type.is_const =
        (qualifiers & CL_KERNEL_ARG_TYPE_CONST) != 0 || space == CL_KERNEL_ARG_ADDRESS_CONSTANT;
    parameter.type.is_local = space == CL_KERNEL_ARG_ADDRESS_LOCAL;
  }
  return parameter;
}

// OpenCL has no fp8 or bfloat16, and no bool of a known size: their bits travel as uchar and ushort.
std::string OpenClSpelling(const ParameterType& type) {
  constexpr std::array<std::string_view, 15> kSpellings = {"char",  "uchar", "short",  "ushort", "int",
                                                           "uint",  "long",  "ulong",  "uchar",  "uchar",
                                                           "uchar", "half",  "ushort", "float",  "double"};
  if (const std::optional<VectorType> vector = type.vector())
    return fmt::format("{}{}", kSpellings[static_cast<size_t>(vector->element)], vector->lanes);
  return type.element() ? std::string(kSpellings[static_cast<size_t>(*type.element())]) : type.base;
}

// Whether the source compiles with each of these after it. Most often all do, which one build shows.
absl::StatusOr<std::vector<bool>> CompilesWith(cl_context context, cl_device_id device,
                                               const KernelSource& source,
                                               std::span<const std::string> lines) {
  if (lines.empty()) return std::vector<bool>();
  KG_ASSIGN_OR_RETURN(const OpenClProgram all, BuildProgram(context, device, source, Join(lines, "\n")));
  std::vector<bool> compiles(lines.size(), all.program != nullptr);
  for (size_t i = 0; all.program == nullptr && lines.size() > 1 && i < lines.size(); ++i) {
    KG_ASSIGN_OR_RETURN(const OpenClProgram one, BuildProgram(context, device, source, lines[i]));
    compiles[i] = one.program != nullptr;
  }
  return compiles;
}

// The driver names a typedef or a struct, and tells no more of it. A function that is declared with two
// spellings compiles only if they are one type, and an array only if its size is not negative.
absl::Status ResolveTypes(cl_context context, cl_device_id device, const KernelSource& source,
                          Signature& declared) {
  std::vector<std::string> claims;
  std::vector<size_t> claimed;
  for (size_t i = 0; i < std::min(declared.size(), source.promised.size()); ++i) {
    const ParameterType& promised = source.promised[i].type;
    ParameterType& own = declared[i].type;
    const ParameterType spelled{OpenClSpelling(promised)};
    if (!own.is_record()) {
      if (!spelled.is_record() && OpenClSpelling(own) == spelled.base) own.base = promised.base;
      continue;
    }
    claimed.push_back(i);
    claims.push_back(
        promised.is_record()
            ? fmt::format("typedef char kernelgraph_{}[sizeof({}) == {} ? 1 : -1];", i, own.base,
                          promised.record_bytes)
            : fmt::format("void kernelgraph_{0}(__global {1}*); void kernelgraph_{0}(__global {2}*);", i,
                          own.base, spelled.base));
  }
  KG_ASSIGN_OR_RETURN(const std::vector<bool> holds, CompilesWith(context, device, source, claims));
  for (size_t claim = 0; claim < claimed.size(); ++claim) {
    const ParameterType& promised = source.promised[claimed[claim]].type;
    ParameterType& own = declared[claimed[claim]].type;
    if (promised.is_record()) {
      own.record_bytes = holds[claim] ? promised.record_bytes : kOtherRecordBytes;
    } else if (holds[claim]) {
      own.base = promised.base;
    }
  }
  return absl::OkStatus();
}

// What a source fails by may be the device's lack, or the machine's.
absl::StatusOr<LoadReport> ExplainFailure(cl_device_id device, const std::string& log) {
  if (RE2::PartialMatch(log, R"((?m)^(LLVM ERROR: )?(out of memory|Killed|.*std::bad_alloc))"))
    return Error(absl::StatusCode::kInternal, "the OpenCL compiler did not finish: {}", Trim(log));
  KG_ASSIGN_OR_RETURN(const std::string listed,
                      KG_OPENCL_TEXT(clGetDeviceInfo, device, CL_DEVICE_EXTENSIONS));
  const std::vector<std::string> extensions = Words(listed);
  const auto lacks = [&](std::string_view part) {
    return std::ranges::none_of(extensions,
                                [&](const std::string& own) { return own.find(part) != std::string::npos; });
  };
  const auto needing = [](std::string_view name) {
    return LoadReport{LoadReport::Outcome::kNeedsOtherDevice,
                      fmt::format("the source needs {}, which the device lacks", name)};
  };
  // A pragma for one that is absent gets a warning, and each use of what it would bring an error.
  re2::StringPiece rest(log);
  for (std::string name;
       RE2::FindAndConsume(&rest, R"((?:extension '|requires (?:the )?'?)(cl_\w+))", &name);) {
    // Many sources ask for fp16 and never use it, and their errors are their own.
    const bool is_idle = name == "cl_khr_fp16" && !RE2::PartialMatch(log, R"(\berror\b.*(half|fp16))");
    if (lacks(name) && !is_idle) return needing(name);
  }
  for (const auto& [error, part, name] :
       {std::array{R"(\berror\b.*(type '[^']*half\d*' is not allowed|name 'half\d+'|identifier 'half\d+'))",
                   "fp16", "cl_khr_fp16"},
        std::array{R"(\berror\b.*(function|identifier) '(_cl_)?\w*sub_groups?_)", "_subgroups",
                   "cl_khr_subgroups"}}) {
    if (lacks(part) && RE2::PartialMatch(log, error)) return needing(name);
  }
  return LoadReport{LoadReport::Outcome::kCompileError, log};
}

}  // namespace

absl::StatusOr<BuiltOpenClKernel> BuildOpenClKernel(cl_context context, cl_device_id device,
                                                    const KernelSource& source) {
  KG_ASSIGN_OR_RETURN(const OpenClProgram built, BuildProgram(context, device, source, ""));
  if (built.program == nullptr) {
    KG_ASSIGN_OR_RETURN(LoadReport report, ExplainFailure(device, built.log));
    return BuiltOpenClKernel{std::move(report)};
  }
  cl_int code = CL_SUCCESS;
  Owned<cl_kernel> kernel(OpenCl().clCreateKernel(built.program.get(), source.entry.c_str(), &code));
  if (code == CL_INVALID_KERNEL_NAME) return BuiltOpenClKernel{{LoadReport::Outcome::kNoEntryPoint}};
  KG_RETURN_IF_ERROR(OpenClStatus(code, "clCreateKernel"));

  cl_uint count = 0;
  KG_OPENCL(clGetKernelInfo, kernel.get(), CL_KERNEL_NUM_ARGS, sizeof(count), &count, nullptr);
  Signature declared(count);
  for (cl_uint i = 0; i < count; ++i) {
    KG_ASSIGN_OR_RETURN(declared[i], DeclaredParameter(kernel.get(), i));
  }
  KG_RETURN_IF_ERROR(ResolveTypes(context, device, source, declared));
  return BuiltOpenClKernel{{.declared = std::move(declared)}, std::move(kernel)};
}

}  // namespace kernelgraph::kernels

#include "kernels/device/library_function.h"

#include <ffi.h>

#include "base/status.h"
#include "kernels/device/shared_library.h"

namespace kernelgraph::kernels {
namespace {

ffi_type* PassedAs(const ParameterType& type) {
  // In the order of ElementType. CUDA's 16-bit floats are structs of their bits.
  static const auto types = std::to_array<ffi_type*>(
      {&ffi_type_sint8, &ffi_type_uint8, &ffi_type_sint16, &ffi_type_uint16, &ffi_type_sint32,
       &ffi_type_uint32, &ffi_type_sint64, &ffi_type_uint64, &ffi_type_uint8, &ffi_type_uint16,
       &ffi_type_uint16, &ffi_type_float, &ffi_type_double});
  static_assert(std::tuple_size_v<decltype(types)> == static_cast<size_t>(ElementType::kDouble) + 1);
  return type.is_pointer() ? &ffi_type_pointer : types[static_cast<size_t>(*type.element())];
}

// By its whole path, since a baseline may have the same relative one.
absl::StatusOr<SharedLibrary> OpenUsersLibrary(const std::string& path) {
  std::error_code ignored;
  absl::StatusOr<SharedLibrary> library = SharedLibrary::Open({std::filesystem::absolute(path, ignored)});
  if (library.ok()) return library;
  return Error(absl::StatusCode::kFailedPrecondition, "{} cannot be loaded on this host: {}", path,
               MessageOf(library.status()));
}

void DoNothing() {}

}  // namespace

struct LibraryFunction::Interface {
  void (*function)() = nullptr;
  std::vector<ffi_type*> types;
  ffi_cif call{};
};

LibraryFunction::LibraryFunction(std::unique_ptr<Interface> interface) : interface_(std::move(interface)) {}
LibraryFunction::~LibraryFunction() = default;

absl::StatusOr<std::unique_ptr<LibraryFunction>> LibraryFunction::Open(const KernelSource& source) {
  for (const std::string& companion : source.companions)
    KG_RETURN_IF_ERROR(OpenUsersLibrary(companion).status());
  KG_ASSIGN_OR_RETURN(const SharedLibrary library, OpenUsersLibrary(source.path));
  auto interface = std::make_unique<Interface>();
  library.Find(source.entry.c_str(), interface->function);
  if (interface->function == nullptr) return nullptr;
  std::vector<ffi_type*>& types = interface->types;
  for (const SignatureParameter& parameter : source.promised) types.push_back(PassedAs(parameter.type));
  types.push_back(&ffi_type_pointer);
  if (ffi_prep_cif(&interface->call, FFI_DEFAULT_ABI, static_cast<unsigned>(types.size()), &ffi_type_void,
                   types.data()) != FFI_OK)
    return absl::InternalError("ffi_prep_cif failed");
  return std::unique_ptr<LibraryFunction>(new LibraryFunction(std::move(interface)));
}

void LibraryFunction::Call(PackedArguments& arguments) const {
  ffi_call(&interface_->call, interface_->function, nullptr, arguments.pointers());
}

void LibraryFunction::CallNothing(PackedArguments& arguments) const {
  ffi_call(&interface_->call, DoNothing, nullptr, arguments.pointers());
}

}  // namespace kernelgraph::kernels

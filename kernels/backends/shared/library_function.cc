#include "kernels/backends/shared/library_function.h"

#include <dlfcn.h>
#include <ffi.h>
#include <link.h>

#include <algorithm>
#include <list>
#include <map>
#include <set>

#include "base/files.h"
#include "base/shared_library.h"
#include "base/status.h"

namespace kernelgraph::kernels {
namespace {

constexpr size_t kMaxComparedLibraryBytes = size_t{4} << 30;

ffi_type* PassedAs(ElementType element) {
  // In the order of ElementType. CUDA's small floats are structs of their bits.
  static const auto types = std::to_array<ffi_type*>(
      {&ffi_type_sint8, &ffi_type_uint8, &ffi_type_sint16, &ffi_type_uint16, &ffi_type_sint32,
       &ffi_type_uint32, &ffi_type_sint64, &ffi_type_uint64, &ffi_type_uint8, &ffi_type_uint8,
       &ffi_type_uint8, &ffi_type_uint16, &ffi_type_uint16, &ffi_type_float, &ffi_type_double});
  static_assert(std::tuple_size_v<decltype(types)> == static_cast<size_t>(ElementType::kDouble) + 1);
  return types[static_cast<size_t>(element)];
}

// By its whole path, since a baseline may have the same relative one.
absl::StatusOr<SharedLibrary> OpenUsersLibrary(const std::string& path) {
  std::error_code ignored;
  absl::StatusOr<SharedLibrary> library = SharedLibrary::Open({std::filesystem::absolute(path, ignored)});
  if (library.ok()) return library;
  return FailedPrecondition("{} cannot be loaded on this host: {}", path, MessageOf(library.status()));
}

// Of a library that is loaded.
void* HandleOf(const std::string& path) {
  std::error_code ignored;
  return dlopen(std::filesystem::absolute(path, ignored).c_str(), RTLD_NOW | RTLD_NOLOAD);
}

std::vector<std::string> NeededBy(void* handle) {
  const link_map* about = nullptr;
  if (dlinfo(handle, RTLD_DI_LINKMAP, &about) != 0) return {};
  uintptr_t strings = 0;
  std::vector<size_t> offsets;
  for (const auto* entry = about->l_ld; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_STRTAB) strings = entry->d_un.d_ptr;
    if (entry->d_tag == DT_NEEDED) offsets.push_back(entry->d_un.d_val);
  }
  // The loader relocates this entry only where it is writable.
  if (strings < about->l_addr) strings += about->l_addr;
  std::vector<std::string> names;
  names.reserve(offsets.size());
  for (const size_t offset : offsets) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): ELF holds addresses as numbers.
    names.emplace_back(reinterpret_cast<const char*>(strings + offset));
  }
  return names;
}

// The file that the loader would find for a library by itself, if any.
std::optional<std::filesystem::path> FoundBy(void* handle, const std::string& name) {
  Dl_serinfo sizes{};
  if (dlinfo(handle, RTLD_DI_SERINFOSIZE, &sizes) != 0) return std::nullopt;
  std::vector<Dl_serinfo> room(sizes.dls_size / sizeof(Dl_serinfo) + 1, sizes);
  if (dlinfo(handle, RTLD_DI_SERINFO, room.data()) != 0) return std::nullopt;
  for (const Dl_serpath& folder : std::span(&room[0].dls_serpath[0], sizes.dls_cnt)) {
    std::error_code ignored;
    std::filesystem::path file = std::filesystem::path(folder.dls_name) / name;
    if (exists(file, ignored)) return file;
  }
  return std::nullopt;
}

// Companions are loaded first, and so take the place of what any other program would get.
absl::Status RejectStaleCompanions(const KernelSource& source) {
  std::map<std::string, std::string> unchecked;
  for (const std::string& path : source.companions) unchecked[std::filesystem::path(path).filename()] = path;
  std::vector<std::string> seekers = {source.path};
  for (size_t next = 0; next < seekers.size() && !unchecked.empty(); ++next) {
    void* handle = HandleOf(seekers[next]);
    if (handle == nullptr) return absl::InternalError("a loaded library has no handle");
    for (const std::string& name : NeededBy(handle)) {
      const auto companion = unchecked.extract(name);
      if (companion.empty()) continue;
      seekers.push_back(companion.mapped());
      const std::optional<std::filesystem::path> found = FoundBy(handle, name);
      if (!found) continue;
      KG_ASSIGN_OR_RETURN(const std::string ours, ReadFile(companion.mapped(), kMaxComparedLibraryBytes));
      if (ReadFile(*found, ours.size()).value_or("") == ours) continue;
      return FailedPrecondition(
          "{} loads {}, which differs from the {} beside it; update or remove that copy", seekers[next],
          found->string(), name);
    }
  }
  return absl::OkStatus();
}

// A search for a symbol goes on into all that a library links to, such as the C library.
bool IsOwnFunction(const KernelSource& source, void (*function)()) {
  Dl_info about{};
  if (dladdr(reinterpret_cast<void*>(function), &about) == 0) return false;
  const std::filesystem::path home = about.dli_fname;
  // By name, since a baseline may share the kernel's copy.
  const auto is_home = [&](const std::filesystem::path& path) { return path.filename() == home.filename(); };
  std::error_code ignored;
  return std::filesystem::equivalent(source.path, home, ignored) ||
         std::ranges::any_of(source.companions, is_home);
}

void DoNothing() {}

// Null if the library has no such function of its own.
void (*OwnFunction(const SharedLibrary& library, const KernelSource& source, const std::string& name))() {
  void (*function)() = nullptr;
  library.Find(name.c_str(), function);
  return function != nullptr && IsOwnFunction(source, function) ? function : nullptr;
}

// Variants and a baseline may share a library, and so its function.
std::function<void()> Once(void (*function)(), std::string_view role) {
  if (function == nullptr) return nullptr;
  return [=] {
    static std::set<std::pair<std::string_view, void (*)()>> called;
    if (called.emplace(role, function).second) function();
  };
}

class CallInterface {
 public:
  absl::Status Prepare(const KernelSource& source) {
    ffi_type* returned = source.calls.returns_status ? &ffi_type_sint : &ffi_type_void;
    for (const auto& [name, type, size_bytes] : source.promised) {
      if (name == source.calls.result) {
        returned = PassedAs(*type.element());
      } else if (type.is_pointer() || type.element()) {
        types_.push_back(type.is_pointer() ? &ffi_type_pointer : PassedAs(*type.element()));
      } else {
        KG_ASSIGN_OR_RETURN(types_.emplace_back(), StructFor(type));
      }
    }
    types_.push_back(&ffi_type_pointer);
    returns_status_ = source.calls.returns_status;
    const ffi_status status = ffi_prep_cif(&description_, FFI_DEFAULT_ABI,
                                           static_cast<unsigned>(types_.size()), returned, types_.data());
    return status == FFI_OK ? absl::OkStatus() : absl::InternalError("ffi_prep_cif failed");
  }

  void Call(void (*function)(), void** arguments) {
    ffi_call(&description_, function, &returned_, Copied(arguments));
    if (returns_status_ && status_ == 0) status_ = static_cast<int>(returned_);
  }

  void CallNothing(void** arguments) {
    ffi_arg ignored = 0;
    ffi_call(&description_, DoNothing, &ignored, Copied(arguments));
  }

  absl::StatusOr<std::string> Result() const {
    if (status_ != 0) return Error(kCrashed, "returned the status {}", status_);
    return std::string(reinterpret_cast<const char*>(&returned_), description_.rtype->size);
  }

 private:
  struct Struct {
    std::vector<ffi_type*> members;
    ffi_type type{};
  };

  // libffi may point them at copies of its own of large structs.
  void** Copied(void** arguments) {
    arguments_.assign(arguments, arguments + types_.size());
    return arguments_.data();
  }

  absl::StatusOr<ffi_type*> StructFor(const ParameterType& type) {
    // A larger one travels in memory. For these, libffi picks registers by where it takes the members to lie.
    constexpr size_t kMostInRegisters = 16;
    Struct& own = structs_.emplace_back();
    size_t end = 0;
    for (const auto& [element, offset] : type.members) {
      const size_t size = SizeOf(element);
      if (type.record_bytes <= kMostInRegisters && offset != (end + size - 1) / size * size)
        return FailedPrecondition(
            "a library cannot be given `{}` by value, as it is laid out; pass a pointer", type.base);
      end = offset + size;
      own.members.push_back(PassedAs(element));
    }
    own.members.push_back(nullptr);
    own.type = {type.record_bytes, static_cast<uint16_t>(type.record_alignment), FFI_TYPE_STRUCT,
                own.members.data()};
    return &own.type;
  }

  std::list<Struct> structs_;
  std::vector<ffi_type*> types_;
  // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): libffi fills it in.
  ffi_cif description_{};
  std::vector<void*> arguments_;
  bool returns_status_ = false;
  ffi_arg returned_ = 0;
  int status_ = 0;  // the first that was not 0
};

}  // namespace

absl::StatusOr<LoadedKernel> LoadLibrary(const KernelSource& source,
                                         const std::function<Kernel(LibraryFunction)>& kernel_of) {
  for (const std::string& companion : source.companions)
    KG_RETURN_IF_ERROR(OpenUsersLibrary(companion).status());
  KG_ASSIGN_OR_RETURN(const SharedLibrary library, OpenUsersLibrary(source.path));
  KG_RETURN_IF_ERROR(RejectStaleCompanions(source));
  const LibraryCalls& calls = source.calls;
  for (const std::string* name : {&source.entry, &calls.setup, &calls.teardown}) {
    if (!name->empty() && OwnFunction(library, source, *name) == nullptr)
      return LoadedKernel{{LoadReport::Outcome::kNoEntryPoint, *name}};
  }
  const auto interface = std::make_shared<CallInterface>();
  KG_RETURN_IF_ERROR(interface->Prepare(source));
  LoadedKernel loaded{.kernel = kernel_of({std::bind_front(&CallInterface::Call, interface,
                                                           OwnFunction(library, source, source.entry)),
                                           std::bind_front(&CallInterface::CallNothing, interface)}),
                      .setup = Once(OwnFunction(library, source, calls.setup), "setup"),
                      .teardown = Once(OwnFunction(library, source, calls.teardown), "teardown")};
  if (calls.returns_status || !calls.result.empty())
    loaded.result = std::bind_front(&CallInterface::Result, interface);
  return loaded;
}

}  // namespace kernelgraph::kernels

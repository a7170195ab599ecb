#include "kernels/manifest/library.h"

#include <libelf.h>
#include <re2/re2.h>

#include <cstring>
#include <memory>
#include <set>
#include <span>

#include "base/status.h"
#include "base/strings.h"
#include "kernels/manifest/outside_sources.h"

namespace kernelgraph::kernels {
namespace {

bool IsOfCuda(const std::string& soname) {
  return RE2::PartialMatch(soname,
                           R"(^lib(cuda|cudart|cublas|cublasLt|cufft|curand|cusparse|cusolver|nvrtc)\.so)");
}

bool IsOfTheSystem(const std::string& soname) {
  return RE2::PartialMatch(soname,
                           R"(^(ld-linux|lib(c|m|mvec|dl|rt|pthread|gcc_s|stdc\+\+|gomp|atomic)\.so))");
}

// The loader may then find another copy than the one beside the library.
bool LooksElsewhereFirst(const SharedObject& object) {
  return !object.run_path.empty() &&
         !RE2::PartialMatch(object.run_path, R"(^\$(ORIGIN|\{ORIGIN\})(/\.?)?(:|$))");
}

class LinkWalk {
 public:
  LinkWalk(const YamlNode& name, const FetchFile& fetch, Manifest& manifest)
      : name_(name), fetch_(fetch), manifest_(manifest) {}

  absl::StatusOr<LibraryCode> Run() {
    KG_ASSIGN_OR_RETURN(library_.code.source, manifest_.files.AddBinary(name_, fetch_));
    KG_RETURN_IF_ERROR(Visit(library_.code.source).status());
    return library_;
  }

 private:
  // Gives its soname.
  absl::StatusOr<std::string> Visit(const std::string& path) {
    const absl::StatusOr<SharedObject> object = ParseSharedObject(manifest_.files.contents().at(path));
    if (!object.ok()) return name_.ErrorHere("{} {}", Quoted(path), MessageOf(object.status()));
    library_.uses_cuda |= object->has_cuda_code;
    library_.code.creates_context |= object->creates_context;
    manifest_.has_outside_sources |= object->spells_outside_path;
    for (const std::string& needed : object->needed) {
      library_.uses_cuda |= IsOfCuda(needed);
      // Its own copy of a runtime has to come along, though that is not loaded as a companion.
      if (IsCxxRuntime(needed) && object->run_path.find("ORIGIN") != std::string::npos) {
        const std::string beside = (std::filesystem::path(path).parent_path() / needed).lexically_normal();
        KG_RETURN_IF_ERROR(manifest_.files.AddIfPresent(beside, name_, fetch_).status());
      }
      if (IsOfCuda(needed) || IsOfTheSystem(needed) || !seen_.insert(needed).second) continue;
      KG_ASSIGN_OR_RETURN(const bool is_covered, Bring(std::filesystem::path(path).parent_path(), needed));
      manifest_.has_outside_sources |= !is_covered || LooksElsewhereFirst(*object);
    }
    return object->soname;
  }

  // The loader is sure to take our copy only if that has the name that it seeks as its soname.
  absl::StatusOr<bool> Bring(const std::filesystem::path& folder, const std::string& needed) {
    if (needed.find('/') != std::string::npos) return false;
    const std::string path = (folder / needed).lexically_normal();
    KG_ASSIGN_OR_RETURN(const bool exists, manifest_.files.AddIfPresent(path, name_, fetch_));
    if (!exists) return false;
    KG_ASSIGN_OR_RETURN(const std::string soname, Visit(path));
    library_.code.companions.push_back(path);
    return soname == needed;
  }

  const YamlNode& name_;
  const FetchFile& fetch_;
  Manifest& manifest_;
  LibraryCode library_;
  std::set<std::string> seen_;
};

std::string_view BytesOf(Elf_Scn* section) {
  const Elf_Data* data = elf_getdata(section, nullptr);
  if (data == nullptr || data->d_buf == nullptr) return {};
  return {static_cast<const char*>(data->d_buf), data->d_size};
}

// Many entries may share one long name.
constexpr size_t kMaxDynamicEntries = 4096;
constexpr size_t kMaxElfNameBytes = 4096;

}  // namespace

absl::StatusOr<LibraryCode> ReadLibrary(const YamlNode& name, const FetchFile& fetch, Manifest& manifest) {
  return LinkWalk(name, fetch, manifest).Run();
}

bool IsCxxRuntime(std::string_view soname) {
  return soname.starts_with("libstdc++.so") || soname.starts_with("libgcc_s.so");
}

absl::StatusOr<SharedObject> ParseSharedObject(std::string bytes) {
  [[maybe_unused]] static const unsigned initialized = elf_version(EV_CURRENT);
  const std::unique_ptr<Elf, decltype(&elf_end)> elf(elf_memory(bytes.data(), bytes.size()), elf_end);
  const Elf64_Ehdr* header = elf64_getehdr(elf.get());
  if (header == nullptr || header->e_type != ET_DYN)
    return InvalidArgument("is not a 64-bit shared library; link it with -shared");
  const auto name_at = [&](size_t table, size_t offset) {
    const char* name = elf_strptr(elf.get(), table, offset);
    return name == nullptr ? std::string_view() : std::string_view(name, strnlen(name, kMaxElfNameBytes));
  };

  SharedObject object;
  const Elf_Data* entries = nullptr;
  size_t strings = 0;
  std::string_view constants;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf.get(), section)) != nullptr;) {
    const Elf64_Shdr* about = elf64_getshdr(section);
    if (about == nullptr) break;
    object.has_cuda_code |= name_at(header->e_shstrndx, about->sh_name) == ".nv_fatbin";
    if (name_at(header->e_shstrndx, about->sh_name) == ".rodata" && constants.empty())
      constants = BytesOf(section);
    if (about->sh_type != SHT_DYNAMIC || entries != nullptr) continue;
    entries = elf_getdata(section, nullptr);
    strings = about->sh_link;
  }
  if (entries == nullptr || entries->d_type != ELF_T_DYN || entries->d_size == 0)
    return InvalidArgument("is cut short, or has lost its section headers");

  const std::string_view symbols = BytesOf(elf_getscn(elf.get(), strings));
  object.creates_context = symbols.find("cuCtxCreate") != std::string_view::npos;
  object.spells_outside_path = SpellsOutsidePath(constants) || MayOpenBesideSource(constants, symbols);
  const size_t count = std::min(entries->d_size / sizeof(Elf64_Dyn), kMaxDynamicEntries);
  for (const Elf64_Dyn& entry : std::span(static_cast<const Elf64_Dyn*>(entries->d_buf), count)) {
    if (entry.d_tag == DT_NEEDED) object.needed.emplace_back(name_at(strings, entry.d_un.d_val));
    if (entry.d_tag == DT_RUNPATH || (entry.d_tag == DT_RPATH && object.run_path.empty()))
      object.run_path = name_at(strings, entry.d_un.d_val);
    if (entry.d_tag == DT_SONAME) object.soname = name_at(strings, entry.d_un.d_val);
  }
  return object;
}

}  // namespace kernelgraph::kernels

#include "kernels/manifest/elf.h"

#include <elf.h>

#include <cstring>

#include "base/status.h"

namespace kernelgraph::kernels {
namespace {

constexpr size_t kMaxDynamicEntries = 4096;
constexpr size_t kMaxElfNameBytes = 4096;

// All zero past the end, which reads as no section and no entry.
template <typename Record>
Record RecordAt(std::string_view table, size_t index) {
  Record record{};
  if (index < table.size() / sizeof(Record))
    std::memcpy(&record, &table[index * sizeof(Record)], sizeof(Record));
  return record;
}

std::string_view BytesFrom(std::string_view bytes, uint64_t offset, uint64_t size) {
  return offset < bytes.size() ? bytes.substr(offset, size) : std::string_view();
}

std::string_view NameAt(std::string_view strings, uint64_t offset) {
  const std::string_view rest = BytesFrom(strings, offset, kMaxElfNameBytes);
  return rest.substr(0, rest.find('\0'));
}

}  // namespace

absl::StatusOr<SharedObject> ParseSharedObject(std::string_view bytes) {
  const auto header = RecordAt<Elf64_Ehdr>(bytes, 0);
  if (!bytes.starts_with(ELFMAG) || header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_type != ET_DYN)
    return InvalidArgument("is not a 64-bit shared library; link it with -shared");
  const std::string_view sections = BytesFrom(bytes, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
  const auto content_of = [&](size_t index) {
    const auto section = RecordAt<Elf64_Shdr>(sections, index);
    return BytesFrom(bytes, section.sh_offset, section.sh_size);
  };
  SharedObject object;
  std::string_view entries;
  std::string_view strings;
  for (size_t index = 0; index < header.e_shnum; ++index) {
    const auto section = RecordAt<Elf64_Shdr>(sections, index);
    object.has_cuda_code |= NameAt(content_of(header.e_shstrndx), section.sh_name) == ".nv_fatbin";
    if (section.sh_type != SHT_DYNAMIC) continue;
    entries = content_of(index);
    strings = content_of(section.sh_link);
  }
  if (entries.empty()) return InvalidArgument("is cut short, or has lost its section headers");
  for (size_t index = 0; index < kMaxDynamicEntries; ++index) {
    const auto entry = RecordAt<Elf64_Dyn>(entries, index);
    if (entry.d_tag == DT_NEEDED) object.needed.emplace_back(NameAt(strings, entry.d_un.d_val));
    if (entry.d_tag == DT_RUNPATH || (entry.d_tag == DT_RPATH && object.run_path.empty()))
      object.run_path = NameAt(strings, entry.d_un.d_val);
    if (entry.d_tag == DT_SONAME) object.soname = NameAt(strings, entry.d_un.d_val);
  }
  return object;
}

}  // namespace kernelgraph::kernels

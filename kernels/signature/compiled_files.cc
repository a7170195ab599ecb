#include "kernels/signature/compiled_files.h"

#include <absl/cleanup/cleanup.h>
#include <fcntl.h>
#include <gelf.h>
#include <re2/re2.h>
#include <unistd.h>

namespace kernelgraph::kernels {

std::set<std::string> FilesCompiledInto(const std::filesystem::path& program) {
  // What nvcc hands to the host's compiler in place of NAME.cu.
  static const RE2 from_nvcc(R"(^(?:tmpxft_[0-9a-f_]+-\d+_)?(.+?)(?:\.compute_\w+)?\.cudafe1\.cpp$)");
  elf_version(EV_CURRENT);
  const int file = open(program.c_str(), O_RDONLY | O_CLOEXEC);
  Elf* const elf = elf_begin(file, ELF_C_READ, nullptr);
  const absl::Cleanup release = [&] {
    elf_end(elf);
    close(file);
  };
  std::set<std::string> names;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
    GElf_Shdr header;
    if (gelf_getshdr(section, &header) == nullptr || header.sh_type != SHT_SYMTAB) continue;
    Elf_Data* const symbols = elf_getdata(section, nullptr);
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(symbols, i, &symbol) != nullptr; ++i) {
      if (GELF_ST_TYPE(symbol.st_info) != STT_FILE) continue;
      const char* const path = elf_strptr(elf, header.sh_link, symbol.st_name);
      std::string name = std::filesystem::path(path == nullptr ? "" : path).filename();
      RE2::Replace(&name, from_nvcc, R"(\1.cu)");
      names.insert(std::move(name));
    }
  }
  return names;
}

}  // namespace kernelgraph::kernels

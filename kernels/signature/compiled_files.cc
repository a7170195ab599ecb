#include "kernels/signature/compiled_files.h"

#include <absl/cleanup/cleanup.h>
#include <fcntl.h>
#include <gelf.h>
#include <re2/re2.h>
#include <unistd.h>

namespace kernelgraph::kernels {

CompiledFiles FilesCompiledInto(const std::filesystem::path& program) {
  // What nvcc hands to the host's compiler in place of NAME.cu.
  static const RE2 from_nvcc(R"(^(?:tmpxft_[0-9a-f_]+-\d+_)?(.+?)(?:\.compute_\w+)?\.cudafe1\.cpp$)");
  elf_version(EV_CURRENT);
  const int file = open(program.c_str(), O_RDONLY | O_CLOEXEC);
  Elf* const elf = elf_begin(file, ELF_C_READ, nullptr);
  const absl::Cleanup release = [&] {
    elf_end(elf);
    close(file);
  };
  CompiledFiles compiled;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
    GElf_Shdr header;
    if (gelf_getshdr(section, &header) == nullptr || header.sh_type != SHT_SYMTAB) continue;
    Elf_Data* const symbols = elf_getdata(section, nullptr);
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(symbols, i, &symbol) != nullptr; ++i) {
      const int type = GELF_ST_TYPE(symbol.st_info);
      const char* const text = elf_strptr(elf, header.sh_link, symbol.st_name);
      if (text == nullptr || symbol.st_shndx == SHN_UNDEF) continue;
      if (type == STT_FUNC) compiled.functions.append(" ").append(text);
      if (type != STT_FILE) continue;
      std::string name = std::filesystem::path(text).filename();
      RE2::Replace(&name, from_nvcc, R"(\1.cu)");
      compiled.names.insert(std::move(name));
    }
  }
  compiled.is_stripped = elf_kind(elf) == ELF_K_ELF && compiled.names.empty();
  return compiled;
}

}  // namespace kernelgraph::kernels

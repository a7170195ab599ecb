#include "kernels/draft/libclang.h"

#include <fmt/core.h>

#include <cstdlib>

#include "base/status.h"

namespace kernelgraph::kernels {
namespace {

std::vector<std::string> LibclangNames() {
  if (const char* chosen = std::getenv("KERNELGRAPH_LIBCLANG")) return {chosen};
  constexpr int kOldest = 14;
  constexpr int kNewest = 30;
  std::vector<std::string> names;
  for (int version = kNewest; version >= kOldest; --version)
    names.push_back(fmt::format("libclang-{}.so.1", version));
  names.insert(names.end(), {"libclang.so", "libclang.so.13"});
  return names;
}

}  // namespace

absl::StatusOr<Libclang> Libclang::Open() {
  KG_ASSIGN_OR_RETURN(const SharedLibrary library, SharedLibrary::Open(LibclangNames()));
  Libclang api;
  KG_CLANG_FUNCTIONS(KG_LOAD_FUNCTION)
  return api;
}

std::string Libclang::Take(CXString text) const {
  const char* characters = clang_getCString(text);
  std::string copy = characters == nullptr ? "" : characters;
  clang_disposeString(text);
  return copy;
}

std::vector<CXCursor> Libclang::ChildrenOf(CXCursor parent) const {
  std::vector<CXCursor> children;
  const auto add = [](CXCursor child, CXCursor /*parent*/, CXClientData list) {
    static_cast<std::vector<CXCursor>*>(list)->push_back(child);
    return CXChildVisit_Continue;
  };
  clang_visitChildren(parent, add, &children);
  return children;
}

std::vector<CXCursor> Libclang::FieldsOf(CXType record) const {
  std::vector<CXCursor> fields;
  const auto add = [](CXCursor field, CXClientData list) {
    static_cast<std::vector<CXCursor>*>(list)->push_back(field);
    return CXVisit_Continue;
  };
  clang_Type_visitFields(record, add, &fields);
  return fields;
}

}  // namespace kernelgraph::kernels

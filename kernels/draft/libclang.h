// libclang, which is loaded at run time, since only drafts need it.
#pragma once

#include <absl/status/statusor.h>
#include <clang-c/Index.h>

#include <string>
#include <vector>

#include "base/shared_library.h"

namespace kernelgraph::kernels {

// clang-format off
#define KG_CLANG_FUNCTIONS(ENTRY)                                                                           \
  ENTRY(clang_createIndex) ENTRY(clang_disposeIndex) ENTRY(clang_parseTranslationUnit)                      \
  ENTRY(clang_disposeTranslationUnit) ENTRY(clang_getTranslationUnitCursor) ENTRY(clang_visitChildren)      \
  ENTRY(clang_getCString) ENTRY(clang_disposeString) ENTRY(clang_getCursorSpelling)                         \
  ENTRY(clang_getCursorLocation) ENTRY(clang_Location_isInSystemHeader) ENTRY(clang_getExpansionLocation)   \
  ENTRY(clang_getFileName) ENTRY(clang_getCursorReferenced) ENTRY(clang_getCursorDefinition)                \
  ENTRY(clang_isCursorDefinition) ENTRY(clang_isInvalidDeclaration) ENTRY(clang_Cursor_isNull)              \
  ENTRY(clang_getSpecializedCursorTemplate) ENTRY(clang_Cursor_getMangling) ENTRY(clang_getCursorType)      \
  ENTRY(clang_Cursor_getNumArguments) ENTRY(clang_Cursor_getArgument) ENTRY(clang_getCanonicalType)         \
  ENTRY(clang_getTypeSpelling) ENTRY(clang_getPointeeType) ENTRY(clang_getElementType)                      \
  ENTRY(clang_getNumElements) ENTRY(clang_getTypeDeclaration) ENTRY(clang_getEnumDeclIntegerType)           \
  ENTRY(clang_Type_getSizeOf) ENTRY(clang_Type_getAlignOf) ENTRY(clang_Type_visitFields)                    \
  ENTRY(clang_Cursor_getOffsetOfField) ENTRY(clang_Cursor_isBitField)
// clang-format on

struct Libclang {
  KG_CLANG_FUNCTIONS(KG_DECLARE_FUNCTION)

  // The file that $KERNELGRAPH_LIBCLANG names, if that is set; else the newest that is installed.
  static absl::StatusOr<Libclang> Open();

  // It disposes of `text`.
  std::string Take(CXString text) const;
  std::vector<CXCursor> ChildrenOf(CXCursor parent) const;
  std::vector<CXCursor> FieldsOf(CXType record) const;
};

}  // namespace kernelgraph::kernels

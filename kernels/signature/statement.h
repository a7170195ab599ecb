// What one statement of C, C++ or CUDA declares, as far as its tokens tell without a preprocessor.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace kernelgraph::kernels {

// The tokens up to a `{`, `}` or `;`. It borrows them.
class Statement {
 public:
  explicit Statement(std::span<const std::string> tokens);

  size_t size() const { return tokens_.size(); }
  // Empty outside the statement, at either end.
  std::string_view operator[](size_t at) const { return at < size() ? tokens_[at] : std::string_view(); }
  // Outside all brackets.
  bool Has(std::string_view token) const;

  // The places of the names of the function that it declares. There are several if the branches of an #if
  // differ in them, or if a macro stands before it.
  std::vector<size_t> Functions() const;
  // The place of the name of a class, an alias or a variable, or else size().
  size_t OtherName() const;

  bool IsCall(size_t at) const;
  bool IsMember(size_t at) const;
  // Whether it declares a parameter, a local variable or a field, which may well have a function's name.
  bool IsVariable(size_t at) const;

 private:
  // Of a class's bases, or of a constructor's initializers.
  bool StartsList(size_t at) const;
  // The token before this place, or before the template arguments that end there.
  size_t NameBefore(size_t place) const;

  std::span<const std::string> tokens_;
  std::vector<size_t> outer_;  // the places outside all brackets, with the `(` and `<` that open them
};

}  // namespace kernelgraph::kernels

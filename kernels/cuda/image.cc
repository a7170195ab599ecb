#include "kernels/cuda/image.h"

#include <cxxabi.h>
#include <re2/re2.h>

#include <cstdlib>

#include "base/status.h"
#include "kernels/signature/definitions.h"

namespace kernelgraph::kernels {
namespace {

// From "void kernelgraph_witness<void (*)(float const*, int)>()".
absl::StatusOr<Signature> WitnessedSignature(const std::string& witness) {
  std::string types;
  if (!RE2::PartialMatch(Demangled(witness), R"(\(\*\)(\(.*\)).*>\(\)$)", &types)) {
    return Error(absl::StatusCode::kInternal, "cannot read the parameter types in {}", witness);
  }
  const std::vector<Definition> definitions = FindDefinitions("entry" + types + "{}");
  return definitions.empty() ? Signature() : definitions[0].signature;
}

}  // namespace

absl::StatusOr<CudaImage> CachedImage(const CacheEntry& cached, const BuildImage& build) {
  CudaImage image;
  std::optional<std::string> built = cached.Load();
  if (!built) {
    KG_ASSIGN_OR_RETURN(built, build(image.report));
    if (image.report.outcome != LoadReport::Outcome::kLoaded) return image;
    cached.Store(*built);
  }
  const size_t first_end = built->find('\n');
  const size_t second_end = built->find('\n', first_end + 1);
  image.symbol = built->substr(0, first_end);
  image.bytes = built->substr(second_end + 1);
  KG_ASSIGN_OR_RETURN(image.report.declared,
                      WitnessedSignature(built->substr(first_end + 1, second_end - first_end - 1)));
  return image;
}

bool NamesArchitecture(std::string_view option) {
  return option.starts_with("-arch") || option.starts_with("--gpu-architecture") ||
         option.starts_with("-gencode") || option.starts_with("--generate-code");
}

std::string Demangled(const std::string& symbol) {
  if (!symbol.starts_with("_Z")) return symbol;
  const std::unique_ptr<char, decltype(&std::free)> name(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), &std::free);
  return name != nullptr ? name.get() : symbol;
}

}  // namespace kernelgraph::kernels

// Keeps the secrets of a run's environment and command out of what is stored.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace kernelgraph::cli {

// The value of each variable or flag whose name suggests a secret, and the credentials in any URL among them.
class Secrets {
 public:
  Secrets(const std::vector<std::string>& command, const std::map<std::string, std::string>& variables);

  // With `***` for each, wherever it stands.
  std::string Masked(std::string text) const;
  std::vector<std::string> Masked(std::vector<std::string> words) const;
  // Likewise, but for a value that is also part of the results, as `postgres` may be of a test's name.
  std::string MaskedResults(std::string bytes) const;

 private:
  struct Secret {
    std::string text;
    // Long, and either with a digit or named as nothing else would be. It is in a test's name only because
    // the test was given it.
    bool is_certain = false;
  };

  void Consider(const std::string& name, const std::string& value);
  void Add(const std::string& text, bool is_well_named);

  std::vector<Secret> secrets_;  // the longest first, since one may hold another
};

}  // namespace kernelgraph::cli

// Looking into a contract's YAML, where nearly everything is optional. A value of the wrong kind is an
// error: taken for absent, it would drop out of the hash.
#pragma once

#include <absl/status/status.h>

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/strings.h"
#include "base/yaml.h"

namespace kernelgraph::kernels {

// Each call takes a map or null, and gives nothing for what is absent. The first error is kept.
class FieldReader {
 public:
  const YamlNode* Map(const YamlNode* parent, std::string_view key) {
    const YamlNode* node = Find(parent, key);
    if (node != nullptr) status_.Update(node->ExpectMap());
    return node;
  }

  std::span<const YamlNode> Maps(const YamlNode* parent, std::string_view key) {
    const YamlNode* node = Find(parent, key);
    if (node == nullptr) return {};
    status_.Update(node->ExpectList());
    for (const YamlNode& item : node->children()) status_.Update(item.ExpectMap());
    return node->children();
  }

  // As it was written.
  std::string Raw(const YamlNode* parent, std::string_view key) { return ScalarOf(Find(parent, key)); }
  std::string Text(const YamlNode* parent, std::string_view key) {
    return std::string(Trim(Raw(parent, key)));
  }

  std::vector<std::string> RawList(const YamlNode* parent, std::string_view key) {
    std::vector<std::string> texts;
    if (const YamlNode* node = Find(parent, key)) {
      for (const YamlNode& item : node->AsItems()) texts.push_back(ScalarOf(&item));
    }
    return texts;
  }

  const absl::Status& status() const { return status_; }

 private:
  static const YamlNode* Find(const YamlNode* parent, std::string_view key) {
    return parent == nullptr ? nullptr : parent->Get(key);
  }

  std::string ScalarOf(const YamlNode* node) {
    if (node == nullptr) return "";
    if (!node->Is(YamlNode::Type::kScalar)) status_.Update(node->AsText().status());
    return node->text();
  }

  absl::Status status_;
};

}  // namespace kernelgraph::kernels

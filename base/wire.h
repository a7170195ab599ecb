// Values as bytes, for this program to read again: the sandbox's messages, and what is derived from the log.
// Plain data stays as it lies in memory, and an aggregate is its fields in order. A struct with a base class
// lists them itself, in Fields(). The bytes may be damaged, so reading checks every size.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/time/time.h>

#include <algorithm>
#include <boost/pfr/core.hpp>
#include <cstring>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <typeinfo>
#include <vector>

namespace kernelgraph::wire {

template <typename T, template <typename...> typename Template>
inline constexpr bool kIs = false;
template <template <typename...> typename Template, typename... Arguments>
inline constexpr bool kIs<Template<Arguments...>, Template> = true;

template <typename T>
concept Container = requires(T& items) { items.clear(); };

template <typename T>
auto FieldsOf(T& value) {
  if constexpr (kIs<T, std::pair>) {
    return std::tie(value.first, value.second);
  } else if constexpr (requires { value.Fields(); }) {
    return value.Fields();
  } else {
    return boost::pfr::structure_tie(value);
  }
}

class Writer {
 public:
  template <typename T>
  void Put(const T& value) {
    if constexpr (std::is_same_v<T, absl::Time>) {
      Put(absl::ToUnixMicros(value));
    } else if constexpr (kIs<T, std::optional>) {
      Put(value.has_value());
      if (value) Put(*value);
    } else if constexpr (kIs<T, std::shared_ptr>) {
      // What is shared is written once, and is shared again when it is read.
      const auto [known, is_new] = numbers_.try_emplace(value.get(), numbers_.size());
      PutSize(known->second);
      if (is_new) Put(*value);
    } else if constexpr (std::is_trivially_copyable_v<T>) {
      bytes_.append(reinterpret_cast<const char*>(&value), sizeof(T));
    } else if constexpr (std::is_same_v<T, std::string>) {
      PutSize(value.size());
      bytes_ += value;
    } else if constexpr (Container<T>) {
      PutSize(value.size());
      for (const auto& item : value) Put(item);
    } else {
      std::apply([&](const auto&... fields) { (Put(fields), ...); }, FieldsOf(const_cast<T&>(value)));
    }
  }

  std::string Finish() && { return std::move(bytes_); }

 private:
  // Seven bits to a byte, the lowest first.
  void PutSize(size_t size) {
    for (; size >= 0x80; size >>= 7) bytes_ += static_cast<char>(size | 0x80);
    bytes_ += static_cast<char>(size);
  }

  std::string bytes_;
  absl::flat_hash_map<const void*, size_t> numbers_ = {{nullptr, 0}};
};

class Reader {
 public:
  explicit Reader(std::string_view bytes) : bytes_(bytes) {}

  template <typename T>
  bool Take(T& value) {
    if constexpr (std::is_same_v<T, absl::Time>) {
      int64_t micros = 0;
      const bool taken = Take(micros);
      value = absl::FromUnixMicros(micros);
      return taken;
    } else if constexpr (kIs<T, std::optional>) {
      bool has_value = false;
      return Take(has_value) && (!has_value || Take(value.emplace(typename T::value_type{})));
    } else if constexpr (kIs<T, std::shared_ptr>) {
      return TakeShared(value);
    } else if constexpr (std::is_trivially_copyable_v<T>) {
      if (bytes_.size() < sizeof(T)) return false;
      if (std::is_same_v<T, bool> && static_cast<uint8_t>(bytes_.front()) > 1) return false;
      std::memcpy(&value, bytes_.data(), sizeof(T));
      bytes_.remove_prefix(sizeof(T));
      return true;
    } else if constexpr (Container<T>) {
      size_t size = 0;
      return TakeSize(size) && size <= bytes_.size() && TakeItems(size, value);
    } else {
      return std::apply([&](auto&... fields) { return (Take(fields) && ...); }, FieldsOf(value));
    }
  }

  bool is_at_end() const { return bytes_.empty(); }

 private:
  bool TakeSize(size_t& size) {
    for (int shift = 0; shift < 63 && !bytes_.empty(); shift += 7) {
      const auto byte = static_cast<uint8_t>(bytes_.front());
      bytes_.remove_prefix(1);
      size |= static_cast<size_t>(byte & 0x7f) << shift;
      if (byte < 0x80) return byte != 0 || shift == 0;
    }
    return false;
  }

  template <typename T>
  bool TakeItems(size_t size, T& items) {
    if constexpr (std::is_same_v<T, std::string>) {
      items = bytes_.substr(0, size);
      bytes_.remove_prefix(size);
    } else {
      items.clear();
      for (; size > 0; --size) {
        auto item = [] {
          if constexpr (requires { typename T::mapped_type; }) {
            return std::pair<typename T::key_type, typename T::mapped_type>{};
          } else {
            return typename T::value_type{};
          }
        }();
        if (!Take(item)) return false;
        items.insert(items.end(), std::move(item));
      }
    }
    return true;
  }

  template <typename T>
  bool TakeShared(std::shared_ptr<const T>& value) {
    size_t number = 0;
    if (!TakeSize(number) || number > shared_.size() + 1) return false;
    if (number == 0) return true;
    if (number <= shared_.size()) {
      value = std::static_pointer_cast<const T>(shared_[number - 1].first);
      return *shared_[number - 1].second == typeid(T);
    }
    const auto made = std::make_shared<T>();
    shared_.emplace_back(value = made, &typeid(T));
    return Take(*made);
  }

  std::string_view bytes_;
  std::vector<std::pair<std::shared_ptr<const void>, const std::type_info*>> shared_;
};

template <typename T>
std::string Encode(const T& value) {
  Writer writer;
  writer.Put(value);
  return std::move(writer).Finish();
}

template <typename T>
std::optional<T> Decode(std::string_view bytes) {
  T value{};
  Reader reader(bytes);
  if (!reader.Take(value) || !reader.is_at_end()) return std::nullopt;
  return value;
}

}  // namespace kernelgraph::wire

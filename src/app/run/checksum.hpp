// The checksum of the result format: XXH3-64 of little-endian bytes, in hex.
#pragma once

#include <memory>
#include <span>
#include <string>

struct XXH3_state_s;

namespace tally::app {

class Checksum {
 public:
  Checksum();

  template <class T>
  Checksum& add(std::span<T> values) {
    return add_bytes(std::as_bytes(values));
  }
  [[nodiscard]] std::string hex() const;

 private:
  Checksum& add_bytes(std::span<const std::byte> bytes);
  std::shared_ptr<XXH3_state_s> state_;
};

}  // namespace tally::app

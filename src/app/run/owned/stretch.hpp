// This rank's stretch of an array that the ranks hold in parts, on the device.
#pragma once

#include <string>

#include "app/run/checksum.hpp"
#include "app/run/device.hpp"

namespace tally::app {

using detail::Interval;

/// This rank's equal share of `count` rows, cut at multiples of `grain`.
Interval my_share(Size count, Size grain = 1);

class Stretch {
 public:
  Stretch(const std::string& label, Type type, Interval rows, int columns = 1);

  [[nodiscard]] Type type() const { return type_; }
  [[nodiscard]] Interval rows() const { return rows_; }
  [[nodiscard]] Size size() const { return rows_.size() * columns_; }
  [[nodiscard]] std::byte* data() const { return memory_.data(); }
  template <class T>
  [[nodiscard]] detail::Array<T> as() const {
    return detail::packed(reinterpret_cast<T*>(memory_.data()), rows_.size(), columns_);
  }

  /// Takes its own part of the whole array.
  void upload(const Column& whole) const;
  [[nodiscard]] Buffer download() const { return app::download({type_, data(), size()}); }

  // Every rank must make these calls.
  /// Adds the whole array to rank 0's checksum.
  void add_to(Checksum& checksum) const;
  /// A hash of the whole array, as app::fingerprint is.
  [[nodiscard]] std::uint64_t fingerprint() const;

 private:
  Type type_;
  Interval rows_;
  int columns_;
  Vector<std::byte> memory_;
};

}  // namespace tally::app

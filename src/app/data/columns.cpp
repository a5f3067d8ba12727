#include "app/data/columns.hpp"

namespace tally::app {
namespace {

class SliceColumn final : public Column {
 public:
  SliceColumn(Type type, Size size, SliceWriter write) : type_(type), size_(size), write_(std::move(write)) {}

  [[nodiscard]] Size size() const override { return size_; }

  void fill(Size first, Span out) const override {
    if (out.type == type_) return out.size == 0 ? void() : write_(first, out);
    alignas(double) std::array<std::byte, buffer_length * sizeof(double)> buffer;
    for (Size done = 0; done < out.size; done += buffer_length) {
      const Span own(type_, buffer.data(), std::min(buffer_length, out.size - done));
      write_(first + done, own);
      convert(own, out.subspan(done, own.size));
    }
  }

 private:
  Type type_;
  Size size_;
  SliceWriter write_;
};

}  // namespace

ColumnPtr column_of_type(Type type, Size size, SliceWriter write) {
  return std::make_shared<SliceColumn>(type, size, std::move(write));
}

ColumnPtr converted(const ColumnPtr& column, Type type) {
  return column_of_type(part_of(type), column->size(), [column](Size first, Span out) { column->fill(first, out); });
}

ColumnPtr as_values(const ColumnPtr& reals, Type type) {
  if (!is_complex(type)) return converted(reals, type);
  const auto write = [reals = converted(reals, type)](Size first, std::span<double> out) {
    std::ranges::fill(out, 0);
    const Size from = (first + 1) / 2, to = (first + std::ssize(out) + 1) / 2;
    scan_column<double>(*reals, from, to - from, [&](Size element, std::span<double> values) {
      for (const double value : values) out[2 * element++ - first] = value;
    });
  };
  return column_of_slices<double>(2 * reals->size(), write);
}

}  // namespace tally::app

#include "app/data/columns.hpp"

namespace tally::app {
namespace {

template <class T>
class SliceColumn final : public Column {
 public:
  SliceColumn(Size size, SliceWriter<T> write) : size_(size), write_(std::move(write)) {}

  [[nodiscard]] Size size() const override { return size_; }

  void fill(Size first, Span out) const override {
    if (const auto* same = std::get_if<std::span<T>>(&out)) return same->empty() ? void() : write_(first, *same);
    std::visit(
        [&](auto other) {
          scan_column<T>(*this, first, std::ssize(other), [&](Size at, std::span<T> values) {
            std::copy(values.begin(), values.end(), other.begin() + (at - first));
          });
        },
        out);
  }

 private:
  Size size_;
  SliceWriter<T> write_;
};

}  // namespace

template <class T>
ColumnPtr column_of_slices(Size size, SliceWriter<T> write) {
  return std::make_shared<SliceColumn<T>>(size, std::move(write));
}
template ColumnPtr column_of_slices(Size, SliceWriter<float>);
template ColumnPtr column_of_slices(Size, SliceWriter<double>);
template ColumnPtr column_of_slices(Size, SliceWriter<std::int32_t>);
template ColumnPtr column_of_slices(Size, SliceWriter<std::int64_t>);
template ColumnPtr column_of_slices(Size, SliceWriter<std::uint32_t>);
template ColumnPtr column_of_slices(Size, SliceWriter<std::uint64_t>);

}  // namespace tally::app

#include "app/data/writers.hpp"

#include <charconv>

#include "app/common/text.hpp"

namespace tally::app {
namespace {

std::string npy_header(Type type, const std::vector<Size>& shape) {
  const std::string dictionary =
      fmt::format("{{'descr': '<{}{}', 'fortran_order': False, 'shape': ({}{}), }}", name_of(type)[0], bytes_of(type),
                  join_counts(shape, ", "), shape.size() == 1 ? "," : "");
  // Padded so that the data is aligned to 64 bytes, as the format asks.
  constexpr std::size_t prefix = 10, alignment = 64;
  const std::size_t length = (prefix + dictionary.size()) / alignment * alignment + alignment - prefix;
  return fmt::format("{}\1{}{}{}{:<{}}\n", "\x93NUMPY", '\0', static_cast<char>(length & 255),
                     static_cast<char>(length >> 8), dictionary, length - 1);
}

/// Quoted, which tells a reader that 007 is text.
std::string label_cell(std::string_view label) { return '"' + replace_all(inert(label), "\"", "\"\"") + '"'; }

template <class T>
std::string csv_text(std::span<T> values, Size row_length, const Labels* labels) {
  std::string text;
  if (labels) {
    for (const std::string& heading : labels->headings) text += label_cell(heading) + ',';
    text.back() = '\n';
  }
  Size row = 0, column = 0;
  for (const T value : values) {
    if (labels && column == 0) {
      const std::string& key = labels->texts[row++];
      text += (labels->are_integers ? key : label_cell(key)) + ',';
    }
    std::array<char, 32> digits;  // the shortest that read back as the same number
    text.append(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr);
    if (++column == row_length) column = 0;
    text += column == 0 ? '\n' : ',';
  }
  return text;
}

}  // namespace

void write_array(const Path& path, Span values, const std::vector<Size>& shape, const Labels* labels) {
  if (extension_of(path) == ".csv") {
    const Size row_length = shape.size() > 1 ? shape.back() : 1;
    return replace_file(path, {std::visit([&](auto all) { return csv_text(all, row_length, labels); }, values)});
  }
  const auto bytes = std::visit([](auto all) { return std::as_bytes(all); }, values);
  replace_file(path, {npy_header(static_cast<Type>(values.index()), shape),
                      {reinterpret_cast<const char*>(bytes.data()), bytes.size()}});
}

}  // namespace tally::app

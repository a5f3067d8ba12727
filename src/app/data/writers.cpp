#include "app/data/writers.hpp"

#include "app/common/text.hpp"

namespace tally::app {
namespace {

std::string npy_header(Type type, const std::vector<Size>& shape) {
  const std::string dictionary = fmt::format("{{'descr': '<{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                             npy_code(type), join_counts(shape, ", "), shape.size() == 1 ? "," : "");
  // Padded so that the data is aligned to 64 bytes, as the format asks.
  constexpr std::size_t prefix = 10, alignment = 64;
  const std::size_t length = (prefix + dictionary.size()) / alignment * alignment + alignment - prefix;
  return fmt::format("{}\1{}{}{}{:<{}}\n", "\x93NUMPY", '\0', static_cast<char>(length & 255),
                     static_cast<char>(length >> 8), dictionary, length - 1);
}

/// Quoted, which tells a reader that 007 is text.
std::string label_cell(std::string_view label) { return '"' + replace_all(inert(label), "\"", "\"\"") + '"'; }

std::string csv_text(Span values, Size row_length, const Labels* labels, Size first, bool head) {
  std::string text;
  if (labels && head) {
    for (const std::string& heading : labels->headings) text += label_cell(heading) + ',';
    text.back() = '\n';
  }
  Size row = first / std::max<Size>(row_length, 1), column = 0;
  for (Size i = 0; i < values.size; ++i) {
    if (labels && column == 0) {
      const std::string& key = labels->texts[row++];
      text += (labels->are_integers ? key : label_cell(key)) + ',';
    }
    text += values.text(i);
    if (++column == row_length) column = 0;
    text += column == 0 ? '\n' : ',';
  }
  return text;
}

}  // namespace

std::string npy_code(Type type) { return name_of(type)[0] + std::to_string(bytes_of(type)); }

void write_array(const Path& path, Span values, const std::vector<Size>& shape, const Labels* labels) {
  if (extension_of(path) == ".csv" || values.type == Type::bf16)
    return replace_file(path, {array_part(path, values, 0, true, shape, labels)});
  replace_file(path,
               {npy_header(values.type, shape), {reinterpret_cast<const char*>(values.data), values.bytes().size()}});
}

std::string array_part(const Path& path, Span values, Size first, bool head, const std::vector<Size>& shape,
                       const Labels* labels) {
  if (extension_of(path) == ".csv") return csv_text(values, shape.size() > 1 ? shape.back() : 1, labels, first, head);
  const Type type = values.type == Type::bf16 ? Type::f32 : values.type;  // NumPy has no bfloat16
  std::string bytes = head ? npy_header(type, shape) : "";
  const std::size_t start = bytes.size();
  bytes.resize(start + values.size * bytes_of(type));
  convert(values, {type, bytes.data() + start, values.size});
  return bytes;
}

}  // namespace tally::app

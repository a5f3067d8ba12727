// NumPy's .npy format, versions 1 to 3: a short Python dictionary, then the array's bytes.
#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>
#include <cstring>

#include "app/common/numbers.hpp"
#include "app/data/columns.hpp"
#include "app/data/labels.hpp"
#include "app/data/readers.hpp"
#include "app/data/writers.hpp"

namespace tally::app {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr Size longest_label = 4096;  // keeps an array's size in bytes within 63 bits

struct NpyArray {
  Location where;
  std::string_view descr = {};  ///< such as "<f8"
  bool fortran_order = false;
  std::vector<Size> shape = {};
  std::string_view data = {};
  const MappedFile* stays_in = nullptr;

  /// `descr` without its byte order.
  [[nodiscard]] std::string_view code() const { return descr.substr(descr.find_first_of("<>|=") == 0 ? 1 : 0); }
};

/// The header from the start of `key`'s value on.
std::string_view value_of(std::string_view header, std::string_view key, const Location& where) {
  const std::size_t at = header.find(key);
  const std::size_t colon = header.find(':', at);
  if (colon == std::string_view::npos) reject(where, "the .npy header has no '{}'", key);
  return trimmed(header.substr(colon + 1));
}

std::vector<Size> parse_shape(std::string_view text, const Location& where) {
  const std::size_t close = text.find(')');
  if (!text.starts_with('(') || close == std::string_view::npos) reject(where, "the .npy header's shape is damaged");
  Names extents = split(text.substr(1, close - 1), ',');
  if (trimmed(extents.back()).empty()) extents.pop_back();
  std::vector<Size> shape;
  for (std::string_view extent : extents) {
    extent = trimmed(extent);
    if (extent.ends_with('L')) extent.remove_suffix(1);  // from Python 2
    const auto count = parse_number<Size>(extent);
    if (!count || *count < 0) reject(where, "the .npy header has the extent {}", quote(extent));
    shape.push_back(*count);
  }
  return shape;
}

NpyArray parse_header(const Content& content) {
  NpyArray array{{content.name}};
  const std::string_view bytes = content.bytes;
  if (!bytes.starts_with("\x93NUMPY") || bytes.size() < 12) reject(array.where, "this is not a .npy file");
  const int version = static_cast<unsigned char>(bytes[6]);
  if (version < 1 || version > 3) reject(array.where, ".npy version {} is not one of 1 to 3", version);
  const std::size_t start = version == 1 ? 10 : 12;
  std::uint32_t length = 0;
  std::memcpy(&length, &bytes[8], start - 8);
  constexpr std::uint32_t longest_header = 1 << 20;
  if (length > bytes.size() - start || length > longest_header) {
    reject(array.where, "the .npy header claims {} bytes, in a file of {}", length, bytes.size());
  }
  const std::string_view header = bytes.substr(start, length);
  array.data = bytes.substr(start + length);

  const std::string_view descr = value_of(header, "descr", array.where);
  if (!descr.starts_with('\'') && !descr.starts_with('"'))
    reject(array.where, "this is a structured array; save one field");
  array.descr = descr.substr(1, descr.find(descr[0], 1) - 1);
  const std::string_view order = value_of(header, "fortran_order", array.where);
  array.fortran_order = order.starts_with("True");
  if (!array.fortran_order && !order.starts_with("False")) reject(array.where, "the .npy header's order is damaged");
  array.shape = parse_shape(value_of(header, "shape", array.where), array.where);
  return array;
}

/// Steps through an array in C order, giving each element's place in the file.
class FileOrder {
 public:
  explicit FileOrder(const NpyArray& array, Size first = 0) : place_(first) {
    if (!array.fortran_order) return;
    Size stride = 1;
    for (const Size extent : array.shape) {
      if (extent > 1) axes_.insert(axes_.begin(), {extent, stride});
      stride *= extent;
    }
    if (!axes_.empty()) place_ = 0;
    for (Axis& axis : axes_) {
      axis.index = first % axis.extent;
      place_ += axis.index * axis.stride;
      first /= axis.extent;
    }
  }

  Size next() {
    if (axes_.empty()) return place_++;
    const Size current = place_;
    for (Axis& axis : axes_) {
      place_ += axis.stride;
      if (++axis.index < axis.extent) break;
      place_ -= axis.stride * axis.extent;
      axis.index = 0;
    }
    return current;
  }

 private:
  struct Axis {
    Size extent, stride, index = 0;
  };
  std::vector<Axis> axes_;
  Size place_;
};

Size checked_count(const NpyArray& array, Size file_width, Size memory_width, Size memory) {
  const auto count = element_count(array.shape);
  if (!count || *count * file_width != std::ssize(array.data)) {
    reject(array.where, "the header declares ({}) elements of {} bytes, but {} bytes follow it",
           join_counts(array.shape, " x "), file_width, array.data.size());
  }
  require_memory(array.where.file, *count * memory_width, memory);
  return *count;
}

/// All but the numbers.
Stored described(const NpyArray& array) {
  Stored stored{{}, array.shape, [where = array.where](Size) { return where; }};
  stored.reading =
      fmt::format("an array of shape ({}) and type {}", join_counts(array.shape, " x "), quote(array.descr));
  return stored;
}

/// The array's real numbers, in C order and in this machine's byte order.
void copy_numbers(const NpyArray& array, Size width, int parts, std::byte* to) {
  const auto* from = reinterpret_cast<const std::byte*>(array.data.data());
  const Size bytes = std::ssize(array.data), step = array.fortran_order ? width * parts : bytes;
  FileOrder order(array);
  for (Size done = 0; done < bytes; done += step) std::memcpy(to + done, from + order.next() * step, step);
  for (Size done = 0; done < bytes && array.descr.starts_with('>'); done += width)
    std::reverse(to + done, to + done + width);
}

/// Reads real numbers when they are asked for, and keeps few of the file's pages in memory.
ColumnPtr column_in_file(const NpyArray& array, Type type, Size count) {
  const auto read = [array, type, held = std::make_shared<std::atomic<Size>>()](Size first, Span out) {
    constexpr Size step = 16384, most_held = Size{16} << 20;  // a read of any length maps some 16384 numbers
    const Size width = bytes_of(type);
    FileOrder order(array, first);
    for (Size i = 0; i < out.size; ++i) {
      std::byte* const to = out.data + i * width;
      std::memcpy(to, array.data.data() + order.next() * width, width);
      if (array.descr[0] == '>') std::reverse(to, to + width);
      if (i % step != 0) continue;
      *held += step * width;
      if (*held < most_held) continue;
      *held = 0;
      array.stays_in->forget();
    }
  };
  return column_of_type(type, count, read);
}

Stored decode(const NpyArray& array, Type in_file, Size memory) {
  const Type part = part_of(in_file);
  const Type in_memory = bytes_of(part) >= 4 ? part : is_floating(part) ? Type::f32 : Type::i32;
  Stored stored = described(array);
  stored.complex = is_complex(in_file);
  if (in_memory == part) stored.own_type = in_file;
  if (array.stays_in && !stored.complex) {
    with_type(in_memory, [&]<class T>(T) { stored.numbers.emplace<std::vector<T>>(); });
    stored.in_file = column_in_file(array, in_file, checked_count(array, bytes_of(in_file), 0, memory));
    return stored;
  }
  const Size count =
      checked_count(array, bytes_of(in_file), bytes_of(in_memory) * stored.parts(), memory) * stored.parts();
  with_type(in_memory, [&]<class T>(T) { stored.numbers.emplace<std::vector<T>>(count); });
  const Buffer narrow(part, in_memory == part ? 0 : count);
  copy_numbers(array, bytes_of(part), stored.parts(), (in_memory == part ? stored.span() : narrow.span()).data);
  if (in_memory != part) convert(narrow.span(), stored.span());
  return stored;
}

/// Long doubles are rounded straight to T, since no type of tally's holds them.
template <class T>
Stored decode_long(const NpyArray& array, bool complex, Size memory) {
  Stored stored = described(array);
  stored.complex = complex;
  if (complex) stored.own_type = Type::c128;
  const Size width = sizeof(long double) * stored.parts();
  std::vector<long double> values(checked_count(array, width, 2 * width, memory) * stored.parts());
  copy_numbers(array, sizeof(long double), stored.parts(), reinterpret_cast<std::byte*>(values.data()));
  auto& numbers = stored.numbers.emplace<std::vector<T>>();
  for (const long double value : values) {
    const bool fits = std::is_integral_v<T> ? std::trunc(value) == value && value >= -0x1p63L && value < 0x1p63L
                                            : std::isinf(static_cast<T>(value)) == std::isinf(value);
    if (!fits) reject(array.where, "{:g} is outside the range of {}", value, name_of(type_of<T>));
    if (numbers.emplace_back(static_cast<T>(value)) == 0 && value != 0 && stored.altered.empty())
      stored.altered = fmt::format("{}: {:g}", array.where.file, value);
  }
  return stored;
}

/// NumPy pads strings with zeros. Those of type U are UTF-32.
std::string npy_string(std::string_view bytes, const NpyArray& array) {
  if (array.code()[0] == 'S') return std::string(bytes.substr(0, bytes.find_last_not_of('\0') + 1));
  std::string text;
  for (; !bytes.empty(); bytes.remove_prefix(4)) {
    std::uint32_t point = 0;
    std::memcpy(&point, bytes.data(), 4);
    if (array.descr.starts_with('>')) point = __builtin_bswap32(point);
    const int tail = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
    text += static_cast<char>((tail > 0 ? 0xff80 >> tail : 0) | point >> 6 * tail);
    for (int i = tail - 1; i >= 0; --i) text += static_cast<char>(0x80 | (point >> 6 * i & 0x3f));
  }
  return text.substr(0, text.find_last_not_of('\0') + 1);
}

}  // namespace

Stored read_npy_keys(const Content& content, Size memory) {
  const NpyArray array = parse_header(content);
  const std::string_view code = array.code();
  if (!code.starts_with('U') && !code.starts_with('S'))
    return number_ids(std::make_shared<const Stored>(read_npy(content, Type::i64, memory)));
  const Size length = parse_number<Size>(code.substr(1)).value_or(0);
  if (length < 1 || length > longest_label)
    reject(array.where, "strings of the type {} are too long or damaged", quote(array.descr));
  const Size width = length * (code[0] == 'U' ? 4 : 1);
  const Size count = checked_count(array, width, sizeof(Size), memory);
  Stored stored = described(array);
  LabelIndex index;
  FileOrder order(array);
  for (Size i = 0; i < count; ++i) index.add(npy_string(array.data.substr(order.next() * width, width), array));
  index.finish(stored);
  return stored;
}

Stored read_npy(const Content& content, Type type, Size memory, const MappedFile* stays_in) {
  NpyArray array = parse_header(content);
  array.stays_in = stays_in;
  const std::string_view code = array.code();
  if ((code == "f16" || code == "c32") && sizeof(long double) == 16) {
    const auto read = !is_floating(type)           ? decode_long<Size>
                      : part_of(type) == Type::f32 ? decode_long<float>
                                                   : decode_long<double>;
    return read(array, code == "c32", memory);
  }
  if (code == "b1") return decode(array, Type::u8, memory);
  if (code == "V2" && type == Type::bf16) return decode(array, type, memory);  // as ml_dtypes and JAX save it
  for (std::size_t i = 0; i < type_names.size(); ++i) {
    const auto in_file = static_cast<Type>(i);
    if (in_file != Type::bf16 && code == npy_code(in_file)) return decode(array, in_file, memory);
  }
  const bool labels = code == "O" || code.starts_with("M8");  // as pandas keeps text and dates
  reject(array.where, "the array's type {} is not a number type{}", quote(array.descr),
         code == "V2" ? "; if it holds bfloat16 values, say 'type: bf16'"
         : labels     ? "; save labels with .astype(str), and numbers with .astype(float)"
                      : "");
}

}  // namespace tally::app

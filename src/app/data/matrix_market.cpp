// Matrix Market files, sparse and dense, read as a list of entries.
#include "app/common/limits.hpp"
#include "app/common/numbers.hpp"
#include "app/data/pieces.hpp"
#include "app/data/readers.hpp"
#include "app/data/rows.hpp"

namespace tally::app {
namespace {

const Dialect matrix_dialect{' ', true};

struct MatrixHeader {
  bool dense = false, pattern = false, integer = false, complex = false, hermitian = false;
  int mirror = 0;  ///< what an entry's mirror image is multiplied by; 0 for general storage
  Size rows = 0, columns = 0, entries = 0;
  Location size_line = {};

  [[nodiscard]] Size parts() const { return complex ? 2 : 1; }
  [[nodiscard]] std::size_t width() const { return (dense ? 0 : 2) + (pattern ? 0 : parts()); }
  /// The same for one part of an entry: 0 is the real and 1 the imaginary.
  [[nodiscard]] int mirror_of(Size part) const { return hermitian && part == 1 ? -1 : mirror; }
};

void read_banner(std::string_view line, const Location& where, MatrixHeader& header) {
  const std::string lower = lowercase(line.substr(0, 1024));
  std::string_view rest = lower;
  Names words;
  Dialect{' '}.take_cells(rest, words);
  if (words.size() != 5 || !contains({"%%matrixmarket", "%matrixmarket"}, words[0])) {
    reject(where, "expected a first line such as '%%MatrixMarket matrix coordinate real general'");
  }

  const std::array<Names, 4> allowed{Names{"matrix"},
                                     {"coordinate", "array"},
                                     {"real", "double", "complex", "integer", "unsigned-integer", "pattern"},
                                     {"general", "symmetric", "skew-symmetric", "hermitian"}};
  for (std::size_t i = 0; i < allowed.size(); ++i) {
    if (!contains(allowed[i], words[i + 1])) {
      reject(where, "unknown word {}; {}", quote(words[i + 1]), suggestion(words[i + 1], allowed[i]));
    }
  }
  header.dense = words[2] == "array";
  header.pattern = words[3] == "pattern";
  header.integer = words[3].ends_with("integer");
  header.complex = words[3] == "complex";
  header.hermitian = words[4] == "hermitian";
  header.mirror = words[4] == "general" ? 0 : words[4] == "skew-symmetric" ? -1 : 1;
  if (header.dense && header.pattern) reject(where, "a dense array cannot be a pattern");
}

Size whole_number(const RowReader& row, std::size_t cell, std::string_view what, Size least, Size most) {
  const auto number = parse_number<Size>(row.cells()[cell]);
  if (!number)
    reject(row.where(), "the {} {} {}", what, quote(row.cells()[cell]), why_not_a_number(row.cells()[cell], Type::i64));
  if (*number < least || *number > most)
    reject(row.where(), "the {} {} is outside {} to {}", what, *number, least, most);
  return *number;
}

void read_sizes(RowReader& row, Size file_bytes, MatrixHeader& header) {
  const bool found = row.next();
  header.size_line = row.where();
  if (!found || row.cells().size() != (header.dense ? 2 : 3)) {
    reject(header.size_line, "expected the numbers of rows{}", header.dense ? " and columns" : ", columns and entries");
  }
  header.rows = whole_number(row, 0, "number of rows", 0, limits::count);
  header.columns = whole_number(row, 1, "number of columns", 0, limits::count);
  if (header.mirror != 0 && header.rows != header.columns)
    reject(header.size_line, "a symmetric matrix must be square");
  if (header.dense) {
    const auto all = element_count({header.rows, header.columns});
    if (!all) reject(header.size_line, "the matrix has more than {} entries", limits::count);
    header.entries = header.mirror == 0 ? *all : (*all + header.mirror * header.rows) / 2;
  } else {
    header.entries = whole_number(row, 2, "number of entries", 0, limits::count);
  }
  if (header.entries > file_bytes / static_cast<Size>(2 * header.width())) {
    reject(header.size_line, "{} entries are declared, more than a file of {} bytes can hold", header.entries,
           file_bytes);
  }
}

template <class T>
T mirrored(T value, int mirror) {
  return mirror < 0 ? -value : value;
}

/// A dense file's entries have no row and column until they are expanded.
template <class Index, class T>
class MatrixReader {
 public:
  MatrixReader(const Content& content, const MatrixHeader& header, const std::function<Location(Size)>& locate)
      : content_(content), header_(header), locate_(locate) {}

  /// A sparse file's entries come in its order and then their mirror images; a dense file's in C order.
  std::array<Stored, 3> read(std::string_view body, Size memory) {
    const Size room = header_.dense ? header_.rows * header_.columns : header_.entries * (header_.mirror != 0 ? 2 : 1);
    require_memory(content_.name, room * (2 * sizeof(Index) + header_.parts() * sizeof(T)), memory);
    all_.reserve(room);
    parse_in_pieces(
        body, [this](std::string_view piece) { return parse(piece); }, [this](const Entries& part) { append(part); });
    if (std::ssize(all_.values) < header_.entries * header_.parts()) {
      reject(header_.size_line, "{} entries are declared, but the file ends after {}", header_.entries,
             all_.values.size() / header_.parts());
    }
    if (header_.dense) {
      expand_dense();
    } else if (header_.mirror != 0) {
      add_mirror_images();
    }
    std::array<Stored, 3> parts;
    parts[0].numbers = std::move(all_.rows);
    parts[1].numbers = std::move(all_.columns);
    parts[2].numbers = std::move(all_.values);
    if (!all_.altered.empty()) parts[2].altered = fmt::format("{}: {}", content_.at(all_.altered).text(), all_.altered);
    return parts;
  }

 private:
  struct Entry {
    Size row = 1, column = 1;  ///< from 1
    std::array<T, 2> value = {1};
  };
  struct Entries {
    std::vector<Index> rows, columns;
    std::vector<T> values;
    std::string_view altered;  ///< the first such value

    void reserve(std::size_t count) {
      reserve_huge(rows, count);
      reserve_huge(columns, count);
      reserve_huge(values, count);
    }
    void add_place(Size row, Size column) {
      rows.push_back(static_cast<Index>(row));
      columns.push_back(static_cast<Index>(column));
    }
  };

  /// The quick way, for a line as programs write it. Any other is left in `text`.
  bool take_plain_line(std::string_view& text, Entry& entry) const {
    const char* at = text.data();
    const char* const end = at + text.size();
    const auto take_blanks = [&] {
      const char* const start = at;
      while (at < end && is_blank(*at)) ++at;
      return at != start;
    };
    const auto take_index = [&](Size& index, Size extent) {
      return take_digits(at, end, index) && index >= 1 && index <= extent;
    };
    take_blanks();
    if (!header_.dense &&
        !(take_index(entry.row, header_.rows) && take_blanks() && take_index(entry.column, header_.columns)))
      return false;
    if (!header_.pattern && !((header_.dense || take_blanks()) && take_number(at, end, entry.value[0]))) return false;
    if (header_.complex && !(take_blanks() && take_number(at, end, entry.value[1]))) return false;
    take_blanks();
    return take_line_end(at, text);
  }

  [[nodiscard]] Entry entry_of(const RowReader& row, Entries& part) const {
    if (row.cells().size() != header_.width()) {
      reject(row.where(), "expected {} numbers on the line, not {}", header_.width(), row.cells().size());
    }
    Entry entry;
    if (!header_.dense)
      entry = {whole_number(row, 0, "row", 1, header_.rows), whole_number(row, 1, "column", 1, header_.columns)};
    for (Size i = 0; i < header_.parts() && !header_.pattern; ++i)
      entry.value[i] = value_of(row, row.cells()[header_.width() - header_.parts() + i], part);
    return entry;
  }

  T value_of(const RowReader& row, std::string_view text, Entries& part) const {
    const auto value = parse_number<T>(text);

    if (!value) reject(row.where(), "the value {} {}", quote(text), why_not_a_number(text, type_of<T>));
    if constexpr (std::is_floating_point_v<T>) {
      if (part.altered.empty() && is_altered(text, *value)) part.altered = text;
    } else if (header_.mirror < 0 && *value == INT64_MIN) {
      reject(row.where(), "the mirror image of {} is outside the range of i64", text);
    }
    return *value;
  }

  [[nodiscard]] Entries parse(std::string_view piece) const {
    Entries part;
    part.reserve(piece.size() / (8 * header_.width()));  // a guess, which saves most of the regrowing
    RowReader row(content_, piece, matrix_dialect);
    for (Entry entry;;) {
      if (!take_plain_line(row.rest(), entry)) {
        if (!row.next()) return part;
        entry = entry_of(row, part);
      }
      if (!header_.dense) part.add_place(entry.row - 1, entry.column - 1);
      part.values.push_back(entry.value[0]);
      if (header_.complex) part.values.push_back(entry.value[1]);
    }
  }

  void append(const Entries& part) {
    if (std::ssize(all_.values) + std::ssize(part.values) > header_.entries * header_.parts()) {
      reject(locate_(header_.entries), "there are more entries than the {} declared", header_.entries);
    }
    all_.rows.insert(all_.rows.end(), part.rows.begin(), part.rows.end());
    all_.columns.insert(all_.columns.end(), part.columns.begin(), part.columns.end());
    all_.values.insert(all_.values.end(), part.values.begin(), part.values.end());
    if (all_.altered.empty()) all_.altered = part.altered;
  }

  void add_mirror_images() {
    bool above = false, below = false;
    for (Size k = 0; k < header_.entries; ++k) {
      const Size i = all_.rows[k], j = all_.columns[k];
      above |= i < j;
      below |= i > j;
      if (above && below) reject(locate_(k), "a symmetric file stores one triangle, but this has entries in both");
      if (i != j) all_.add_place(j, i);
      for (Size part = 0; part < header_.parts(); ++part) {
        const T value = all_.values[k * header_.parts() + part];
        if (i != j) {
          all_.values.push_back(mirrored(value, header_.mirror_of(part)));
        } else if (header_.mirror_of(part) < 0 && value != 0) {
          reject(locate_(k), "a {} on its diagonal",
                 header_.hermitian ? "Hermitian matrix has real numbers" : "skew-symmetric matrix has zeros");
        }
      }
    }
  }

  /// The file goes down the columns.
  void expand_dense() {
    const Size rows = header_.rows, columns = header_.columns, parts = header_.parts();
    std::vector<T> values(rows * columns * parts);
    for (Size i = 0; i < rows && columns > 0; ++i) {
      for (Size j = 0; j < columns; ++j) all_.add_place(i, j);
    }
    const auto top = [&](Size j) { return header_.mirror == 0 ? 0 : j + (header_.mirror < 0); };
    Size j = 0, i = top(0), part = 0;
    for (const T value : all_.values) {
      if (header_.mirror != 0) values[(j * columns + i) * parts + part] = mirrored(value, header_.mirror_of(part));
      values[(i * columns + j) * parts + part] = value;
      part = (part + 1) % parts;
      if (part == 0 && ++i == rows) i = top(++j);
    }
    all_.values = std::move(values);
  }

  const Content& content_;
  const MatrixHeader& header_;
  const std::function<Location(Size)>& locate_;
  Entries all_;
};

}  // namespace

std::array<Stored, 3> read_matrix_market(const Content& content, Type type, Size memory) {
  std::string_view text = content.text();
  std::string_view banner;
  while (banner.empty() && !text.empty()) banner = trimmed(take_line(text));
  MatrixHeader header;
  read_banner(banner, content.at(banner), header);
  RowReader row(content, text, matrix_dialect);
  read_sizes(row, std::ssize(text), header);

  const std::function<Location(Size)> locate = [content, body = row.rest()](Size entry) {
    RowReader again(content, body, matrix_dialect);
    for (Size i = 0; i <= entry; ++i) {
      if (!again.next()) return Location{content.name};  // a mirror image
    }
    return again.where();
  };
  const auto read = [&]<class Index>(Index) {
    const auto as = [&]<class T>(T) {
      return MatrixReader<Index, T>(content, header, locate).read(row.rest(), memory);
    };
    return header.integer || !(is_floating(type) || header.complex) ? as(Size{})
           : part_of(type) == Type::f32                             ? as(float{})
                                                                    : as(double{});
  };
  auto parts = std::max(header.rows, header.columns) <= INT32_MAX ? read(std::int32_t{}) : read(Size{});
  parts[2].complex = header.complex;
  if (header.complex) parts[2].own_type = Type::c128;
  parts[0].extent = header.rows;
  parts[1].extent = header.columns;
  for (Stored& part : parts) {
    part.shape = header.dense ? std::vector{header.rows, header.columns} : std::vector{part.size()};
    part.locate = locate;
    part.reading =
        fmt::format("a {} x {} matrix with {} stored", header.rows, header.columns, counted(header.entries, "value"));
    if (header.mirror != 0) part.reading += fmt::format(", {} with their mirror images", part.size());
    if (header.dense) part.locate = [name = content.name](Size) { return Location{name}; };
  }
  return parts;
}

}  // namespace tally::app

// Matrix Market files, sparse and dense, read as a list of entries.
#include "app/common/limits.hpp"
#include "app/common/numbers.hpp"
#include "app/data/readers.hpp"
#include "app/data/rows.hpp"

namespace tally::app {
namespace {

struct MatrixHeader {
  bool dense = false, pattern = false, integer = false;
  int mirror = 0;  ///< what an entry's mirror image is multiplied by; 0 for general storage
  Size rows = 0, columns = 0, entries = 0;
  Location size_line = {};
};

void read_banner(std::string_view line, const Location& where, MatrixHeader& header) {
  const std::string lower = lowercase(line.substr(0, 1024));
  std::string_view rest = lower;
  Names words;
  take_cells(rest, ' ', words);
  if (words.size() != 5 || !contains({"%%matrixmarket", "%matrixmarket"}, words[0])) {
    reject(where, "expected a first line such as '%%MatrixMarket matrix coordinate real general'");
  }
  if (words[3] == "complex") reject(where, "the matrix is complex; tally reads real ones");
  const std::array<Names, 4> allowed{Names{"matrix"},
                                     {"coordinate", "array"},
                                     {"real", "double", "integer", "unsigned-integer", "pattern"},
                                     {"general", "symmetric", "skew-symmetric", "hermitian"}};
  for (std::size_t i = 0; i < allowed.size(); ++i) {
    if (!contains(allowed[i], words[i + 1])) {
      reject(where, "unknown word {}; {}", quote(words[i + 1]), suggestion(words[i + 1], allowed[i]));
    }
  }
  header.dense = words[2] == "array";
  header.pattern = words[3] == "pattern";
  header.integer = words[3].ends_with("integer");
  header.mirror = words[4] == "general" ? 0 : words[4] == "skew-symmetric" ? -1 : 1;
  if (header.dense && header.pattern) reject(where, "a dense array cannot be a pattern");
}

Size whole_number(const RowReader& row, std::size_t cell, std::string_view what, Size least, Size most) {
  const auto number = parse_number<Size>(row.cells()[cell]);
  if (!number) reject(row.where(), "the {} {} {}", what, quote(row.cells()[cell]), why_not_a_number(row.cells()[cell]));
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
  const Size shortest_line = header.dense ? 2 : header.pattern ? 4 : 6;
  if (header.entries > file_bytes / shortest_line) {
    reject(header.size_line, "{} entries are declared, more than a file of {} bytes can hold", header.entries,
           file_bytes);
  }
}

template <class T>
struct Entries {
  std::vector<Size> rows, columns;
  std::vector<T> values;

  void add(Size row, Size column, T value) {
    rows.push_back(row);
    columns.push_back(column);
    values.push_back(value);
  }
};

template <class T>
T mirrored(T value, int mirror) {
  if constexpr (std::is_integral_v<T>) return static_cast<T>(static_cast<std::uint64_t>(value) * mirror);
  return mirror < 0 ? -value : value;
}

template <class T>
T read_value(const RowReader& row) {
  const auto value = parse_number<T>(row.cells().back());
  if (!value) reject(row.where(), "the value {} {}", quote(row.cells().back()), why_not_a_number(row.cells().back()));
  return *value;
}

/// Moves to the next entry's line, and returns false after the last.
bool next_entry(RowReader& row, const MatrixHeader& header, Size done) {
  const bool found = row.next();
  if (found && done == header.entries) reject(row.where(), "there are more entries than the {} declared", done);
  if (!found && done < header.entries) {
    reject(header.size_line, "{} entries are declared, but the file ends after {}", header.entries, done);
  }
  const std::size_t width = header.dense ? 1 : header.pattern ? 2 : 3;
  if (found && row.cells().size() != width) {
    reject(row.where(), "expected {} numbers on the line, not {}", width, row.cells().size());
  }
  return found;
}

/// The stored entries in the file's order, then their mirror images.
template <class T>
Entries<T> read_sparse(RowReader& row, const MatrixHeader& header) {
  Entries<T> entries;
  const Size room = header.entries * (header.mirror != 0 ? 2 : 1);
  entries.rows.reserve(room);
  entries.columns.reserve(room);
  entries.values.reserve(room);
  bool above = false, below = false;
  for (Size done = 0; next_entry(row, header, done); ++done) {
    const Size i = whole_number(row, 0, "row", 1, header.rows) - 1;
    const Size j = whole_number(row, 1, "column", 1, header.columns) - 1;
    entries.add(i, j, header.pattern ? 1 : read_value<T>(row));
    if (header.mirror == 0) continue;
    above |= i < j;
    below |= i > j;
    if (above && below) reject(row.where(), "a symmetric file stores one triangle, but this has entries in both");
    if (header.mirror < 0 && i == j && entries.values.back() != 0) {
      reject(row.where(), "a skew-symmetric matrix has zeros on its diagonal");
    }
  }
  for (Size k = 0; header.mirror != 0 && k < header.entries; ++k) {
    if (entries.rows[k] == entries.columns[k]) continue;
    entries.add(entries.columns[k], entries.rows[k], mirrored(entries.values[k], header.mirror));
  }
  return entries;
}

/// Every entry in C order. The file goes down the columns.
template <class T>
Entries<T> read_dense(RowReader& row, const MatrixHeader& header) {
  Entries<T> entries;
  for (Size k = 0; k < header.rows * header.columns; ++k) entries.add(k / header.columns, k % header.columns, 0);
  const auto top = [&](Size j) { return header.mirror == 0 ? 0 : j + (header.mirror < 0); };
  for (Size done = 0, j = 0, i = top(0); next_entry(row, header, done); ++done) {
    const T value = read_value<T>(row);
    if (header.mirror != 0) entries.values[j * header.columns + i] = mirrored(value, header.mirror);
    entries.values[i * header.columns + j] = value;
    if (++i == header.rows) i = top(++j);
  }
  return entries;
}

}  // namespace

std::array<Stored, 3> read_matrix_market(const Content& content) {
  std::string_view text = content.text();
  std::string_view banner;
  while (banner.empty() && !text.empty()) banner = trimmed(take_line(text));
  MatrixHeader header;
  read_banner(banner, content.at(banner.data()), header);
  RowReader row(content, text, ' ');
  read_sizes(row, std::ssize(text), header);

  std::array<Stored, 3> parts;
  const auto read = [&]<class T>(T) {
    Entries<T> entries = header.dense ? read_dense<T>(row, header) : read_sparse<T>(row, header);
    parts[0].numbers = std::move(entries.rows);
    parts[1].numbers = std::move(entries.columns);
    parts[2].numbers = std::move(entries.values);
  };
  header.integer ? read(Size{}) : read(double{});
  parts[0].extent = header.rows;
  parts[1].extent = header.columns;
  for (Stored& part : parts) {
    part.shape = header.dense ? std::vector{header.rows, header.columns} : std::vector{part.size()};
    part.locate = [content, text, header](Size position) {
      if (header.dense || position >= header.entries) return Location{content.name};
      RowReader again(content, text, ' ');
      for (Size i = -1; i <= position; ++i) again.next();
      return again.where();
    };
  }
  return parts;
}

}  // namespace tally::app

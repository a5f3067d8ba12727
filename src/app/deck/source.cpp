#include "app/deck/source.hpp"

#include <xxhash.h>

#include <algorithm>

#include "app/common/limits.hpp"
#include "app/common/numbers.hpp"
#include "app/deck/keys.hpp"

namespace tally::app {
namespace {

/// The key whose patterns this one takes.
std::string_view role_of(std::string_view key) {
  return key == "sources" ? "indices" : key == "weights" ? "values" : key;
}

/// Patterns that stand for a scatter's own structure mean nothing as the sources or weights of its updates.
bool serves(const PatternInfo& pattern, std::string_view key, Kind kind) {
  if (pattern.key != role_of(key) || !(pattern.only_kind.empty() || pattern.only_kind == name_of(kind))) return false;
  return pattern.key == key || !contains({"index", "horizontal", "mesh", "particles"}, pattern.name);
}

const PatternInfo& find_pattern(const Entry& name, Kind kind) {
  std::vector<const PatternInfo*> rows;
  Names names;
  for (const PatternInfo& row : patterns()) {
    if (!serves(row, name.key, kind)) continue;
    rows.push_back(&row);
    names.push_back(row.name);
  }
  if (as_text(name).find_first_of("./") != std::string::npos) {
    reject(name.where, "{} is not a pattern; a file is written {{file: {}}}", quote(as_text(name)), as_text(name));
  }
  return *rows[as_choice(name, names)];
}

const FormatInfo& find_format(const Path& file, const Location& where) {
  Names known;
  for (const FormatInfo& format : file_formats()) {
    if (contains(format.extensions, format_of(file))) return format;
    known.insert(known.end(), format.extensions.begin(), format.extensions.end());
  }
  reject(where, "cannot tell the format of {}: its name must end in one of {}, with or without .gz", file.string(),
         join(known));
}

std::string read_columns(const Entry& option, std::vector<ColumnName>& columns) {
  std::vector<std::string> written;
  for (const Entry& item : as_items(option)) {
    const bool numeral = parse_number<Size>(as_text(item)).has_value();
    written.push_back(numeral && item.value->quoted ? quote(as_text(item)) : as_text(item));
    if (numeral && !item.value->quoted) {
      columns.emplace_back(as_count(item, 0, limits::count));
    } else {
      columns.emplace_back(as_text(item));
    }
  }
  if (columns.empty()) reject(option.where, "'column' lists no column");
  return join(written, "+");
}

/// Stores one option, and returns its value in the one spelling that labels use.
std::string read_option(const Entry& option, Source& source) {
  const auto count = [&](auto& field, Size least, Size most) {
    const Size value = as_count(option, least, most);
    field = value;
    return std::to_string(value);
  };
  const std::string& key = option.key;
  if (key == "column") return read_columns(option, source.text.columns);
  if (key == "cells") return count(source.cells, 1, limits::cells);
  if (key == "base") return count(source.base, 0, 1);
  if (key == "skip") return count(source.text.skip, 0, limits::count);
  if (key == "entry") return count(source.entry, 0, limits::count);
  if (key == "count") return count(source.count, 0, limits::count);
  if (key == "array") return source.array = as_text(option);
  if (key == "header" || key == "comments")
    return fmt::format("{}", (key == "header" ? source.text.header : source.text.comments).emplace(as_flag(option)));
  if (key == "exponent") return fmt::format("{}", source.exponent = as_real(option, 0, 16));
  if (key == "order") {
    source.shuffled =
        as_choice(option, source.pattern == "mesh" ? Names{"ordered", "shuffled"} : Names{"sorted", "random"});
  } else if (key == "distribution") {
    source.clustered = as_choice(option, {"uniform", "clustered"});
  } else if (key == "delimiter") {
    source.text.delimiter = delimiters[as_choice(option, Names(delimiter_words.begin(), delimiter_words.end()))];
  } else {
    source.text.decimal = ".,"[as_choice(option, {"point", "comma"})];
  }
  return lowercase(as_text(option));
}

void read_options(const DeckNode& map, const Entry& form, const Names& allowed, Source& source) {
  std::vector<std::string> labels;
  for (const Entry& option : map.entries) {
    if (&option == &form) continue;
    if (!contains(allowed, option.key)) {
      reject(option.where, "{} is not an option of {}; {}", quote(option.key), source.label,
             allowed.empty() ? "it has none" : suggestion(option.key, allowed));
    }
    labels.push_back(option.key + "=" + read_option(option, source));
  }
  std::sort(labels.begin(), labels.end());
  if (!labels.empty()) source.label += "(" + join(labels, ",") + ")";
}

std::uint64_t hash_of(const DeckNode& node, std::uint64_t hash) {
  for (const NodePtr& item : node.items) hash = hash_of(*item, hash);
  return XXH3_64bits_withSeed(node.text.data(), node.text.size(), hash);
}

/// The entry that says what a source is.
const Entry& find_form(const Entry& entry) {
  const Names forms{"pattern", "list", "file"};
  const Entry* form = nullptr;
  for (const Entry& option : entry.value->entries) {
    if (!contains(forms, option.key)) continue;
    if (form) reject(option.where, "'{}' has both '{}' and '{}'", entry.key, form->key, option.key);
    form = &option;
  }
  if (form) return *form;
  const auto& options = entry.value->entries;
  reject(entry.where, "'{}' needs one of 'pattern', 'list' and 'file'{}", entry.key,
         options.empty() ? "" : fmt::format(", not {}; {}", quote(options[0].key), suggestion(options[0].key, forms)));
}

}  // namespace

Source parse_source(const Entry& entry, Kind kind, const Path& folder) {
  Source source;
  source.where = entry.where;
  if (entry.value->is_list() || (entry.value->is_scalar() && parse_number<double>(entry.value->text))) {
    reject(entry.where, "'{}' takes a source; numbers are written {{list: [3, 1, 2]}}", entry.key);
  }
  const Entry& form = entry.value->is_map() ? find_form(entry) : entry;
  Names options;
  if (form.key == "list") {
    if (!form.value->is_list()) reject(form.where, "'list' takes a list, such as [3, 1, 2]");
    source.list = form.value;
    source.label = fmt::format("list-{:08x}", hash_of(*form.value, 0) >> 32);
    options = {"base"};
  } else if (form.key == "file") {
    source.label = as_text(form);
    source.file = folder / as_text(form);
    options = find_format(source.file, form.where).options;
  } else if (entry.key == "keys") {
    reject(entry.where, "'keys' takes {{file: PATH}} or {{list: [a, b, a]}}");
  } else {
    const Entry name{entry.key, form.where, form.value};
    const PatternInfo& pattern = find_pattern(name, kind);
    source.label = source.pattern = pattern.name;
    source.shuffled = source.pattern == "particles";
    options = pattern.options;
  }
  read_options(*entry.value, form, options, source);
  if ((role_of(entry.key) == "values" || entry.key == "keys") && source.base != 0)
    reject(entry.where, "'base' applies to indices and offsets only");
  if (entry.key == "keys" && source.text.columns.size() > 1) reject(entry.where, "'keys' takes one column");
  if (entry.key != "indices" && format_of(source.file) == ".json") {
    reject(entry.where, "a Spatter file holds indices, not {}", entry.key);
  }
  return source;
}

}  // namespace tally::app

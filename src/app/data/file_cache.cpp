#include "app/data/file_cache.hpp"

namespace tally::app {
namespace {

const Names matrix_parts{"row", "col", "value"};

std::string matrix_part(const Source& source, bool are_values) {
  const auto& columns = source.text.columns;
  if (columns.empty() && are_values) return "value";
  const auto* name = columns.size() == 1 ? std::get_if<std::string>(&columns[0]) : nullptr;
  if (!name || !contains(matrix_parts, lowercase(*name))) {
    reject(source.where, "a Matrix Market file needs 'column: row', 'col' or 'value'");
  }
  return lowercase(*name);
}

StoredPtr share(Stored stored) { return std::make_shared<const Stored>(std::move(stored)); }

}  // namespace

FileCache::File& FileCache::open(const Source& source) {
  return files_.try_emplace(resolved(source.file), source.file, source.where).first->second;
}

StoredPtr FileCache::numbers(const Source& source, Type type, bool are_values) {
  if (source.list) {
    StoredPtr& list = lists_[{source.list, type}];
    return list ? list : list = share(read_list(source.list, type));
  }
  File& file = open(source);
  const std::string extension = extension_of(source.file);
  if (extension == ".mtx") {
    const std::string part = matrix_part(source, are_values);
    if (!file.parts.contains(part)) {
      auto parts = read_matrix_market(file.content, memory_);
      for (std::size_t i = 0; i < parts.size(); ++i)
        file.parts[std::string(matrix_parts[i])] = share(std::move(parts[i]));
    }
    return file.parts[part];
  }
  if (extension == ".npy") {
    StoredPtr& array = file.parts[""];
    return array ? array : array = share(read_npy(file.content, memory_));
  }
  const std::string_view parsed_as = is_floating(type) ? "real" : type == Type::u64 ? "unsigned" : "signed";
  StoredPtr& columns = file.parts[fmt::format("{} {}", source.label, parsed_as)];
  return columns ? columns : columns = share(read_delimited(file.content, source.text, type, memory_));
}

const SpatterEntry& FileCache::spatter_entry(const Source& source) {
  File& file = open(source);
  if (file.entries.empty()) file.entries = read_spatter(file.content);
  const Size count = std::ssize(file.entries);
  if (source.entry ? *source.entry >= count : count > 1) {
    reject(source.where, "{} has {} entries; choose 'entry' from 0 to {}", source.file.string(), count, count - 1);
  }
  const SpatterEntry& entry = file.entries[source.entry.value_or(0)];
  if (!entry.refusal.empty()) throw BadInput(entry.refusal);
  return entry;
}

}  // namespace tally::app

#include "app/data/file_cache.hpp"

#include <xxhash.h>

#include "app/data/labels.hpp"

namespace tally::app {
namespace {

StoredPtr share(Stored stored) { return std::make_shared<const Stored>(std::move(stored)); }

template <class Array>
std::uint64_t hash_array(const Array& all, std::uint64_t seed) {
  return XXH3_64bits_withSeed(all.data(), all.size() * sizeof all[0], seed);
}

std::uint64_t hash_stored(const Stored& stored) {
  std::uint64_t hash = hash_array(stored.shape, stored.numbers.index() + 8 * stored.extent.value_or(0));
  if (stored.labels) {
    for (const std::string& label : stored.labels->texts) hash = hash_array(label, hash);
  }
  return hash_array(stored.span().bytes(), hash);
}

}  // namespace

FileCache::File::File(const Path& path, const Location& named_at, Size memory)
    : mapped(path, named_at), content{path.string(), mapped.bytes()} {
  if (extension_of(path) != ".gz") return;
  unpacked = unpack_gzip(content, memory);
  content.bytes = unpacked.bytes;
}

FileCache::File& FileCache::open(const Source& source) {
  return files_.try_emplace(resolved(source.file), source.file, source.where, memory_).first->second;
}

StoredPtr FileCache::matrix_part(File& file, const Source& source, Type type, bool are_values) const {
  const auto& columns = source.text.columns;
  const auto* name = columns.size() == 1 ? std::get_if<std::string>(&columns[0]) : nullptr;
  const std::string part = name ? lowercase(*name) : columns.empty() && are_values ? "value" : "";
  if (!contains({"row", "col", "value"}, part))
    reject(source.where, "a Matrix Market file needs 'column: row', 'col' or 'value'");
  // One pass gives all three parts. Only the values depend on the type.
  if (part != "value") type = Type::f64;
  const std::array<std::string, 3> keys{"row", "col", fmt::format("value {}", name_of(type))};
  const std::string& key = part == "value" ? keys[2] : part;
  if (!file.parts.contains(key)) {
    auto parts = read_matrix_market(file.content, type, memory_);
    for (std::size_t i = 0; i < parts.size(); ++i) file.parts.try_emplace(keys[i], share(std::move(parts[i])));
  }
  return file.parts[key];
}

Stored FileCache::read_array(const File& file, const Source& source, std::optional<Type> type) const {
  const bool archive = format_of(source.file) == ".npz";
  const Unpacked member = archive ? unpack_npz(file.content, source.array, memory_) : Unpacked{};
  const Content array{file.content.name, archive ? member.bytes : file.content.bytes};
  const bool stays = source.stays_in_file && extension_of(source.file) == ".npy";
  Stored stored =
      type ? read_npy(array, *type, memory_, stays ? &file.mapped : nullptr) : read_npy_keys(array, memory_);
  if (archive) stored.reading = quote(member.name) + ", " + stored.reading;
  return stored;
}

StoredPtr FileCache::read(const Source& source, std::optional<Type> type, bool are_values) {
  if (source.list) {
    StoredPtr& list = lists_[{source.list, type}];
    return list ? list : list = share(type ? read_list(source.list, *type) : read_list_keys(source.list));
  }
  File& file = open(source);
  StoredPtr& stored = file.parts[fmt::format("{} as {} {} {}", source.label, type ? name_of(*type) : "keys", are_values,
                                             source.stays_in_file)];
  if (stored) return stored;
  const std::string format = format_of(source.file);
  if (format == ".mtx") {
    const StoredPtr part = matrix_part(file, source, type.value_or(Type::i64), are_values);
    stored = type ? part : share(number_ids(part));
  } else if (format == ".npy" || format == ".npz") {
    stored = share(read_array(file, source, type));
  } else {
    stored = share(type ? read_delimited(file.content, source.text, *type, memory_)
                        : read_delimited_keys(file.content, source.text, memory_));
  }
  taken_.emplace_back(&file, stored);
  return stored;
}

std::vector<FileCache::Fingerprint> FileCache::fingerprints() const {
  std::vector<Fingerprint> all;
  all.reserve(taken_.size());
  for (const auto& [file, stored] : taken_)
    all.push_back({file->content.name, stored ? hash_stored(*stored) : hash_array(file->content.bytes, 0)});
  return all;
}

const SpatterEntry& FileCache::spatter_entry(const Source& source) {
  File& file = open(source);
  if (file.entries.empty()) {
    file.entries = read_spatter(file.content);
    taken_.emplace_back(&file, nullptr);
  }
  const Size count = std::ssize(file.entries);
  if (source.entry ? *source.entry >= count : count > 1) {
    reject(source.where, "{} has {} entries; choose 'entry' from 0 to {}", source.file.string(), count, count - 1);
  }
  const SpatterEntry& entry = file.entries[source.entry.value_or(0)];
  if (!entry.refusal.empty()) throw BadInput(entry.refusal);
  return entry;
}

}  // namespace tally::app

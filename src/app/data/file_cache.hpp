// The lists and files that a run's problems name, each parsed once.
#pragma once

#include <map>

#include "app/data/readers.hpp"
#include "app/data/unpack.hpp"

namespace tally::app {

class FileCache {
 public:
  /// `memory` is the most bytes that one array may take.
  explicit FileCache(Size memory) : memory_(memory) {}

  /// The numbers of a list or a file, parsed so that they can become `type`.
  StoredPtr numbers(const Source& source, Type type, bool are_values) { return read(source, type, are_values); }
  /// The same as keys: the result has `labels`.
  StoredPtr keys(const Source& source) { return read(source, std::nullopt, false); }
  const SpatterEntry& spatter_entry(const Source& source);

  struct Fingerprint {
    std::string file;
    std::uint64_t hash;
  };
  /// Of all that was taken from files, in the order of reading.
  [[nodiscard]] std::vector<Fingerprint> fingerprints() const;

 private:
  struct File {
    File(const Path& path, const Location& named_at, Size memory);
    MappedFile mapped;
    Unpacked unpacked;
    Content content;
    std::map<std::string, StoredPtr> parts;
    std::vector<SpatterEntry> entries;
  };
  File& open(const Source& source);
  /// `type` is empty for keys.
  StoredPtr read(const Source& source, std::optional<Type> type, bool are_values);
  [[nodiscard]] Stored read_array(const File& file, const Source& source, std::optional<Type> type) const;
  StoredPtr matrix_part(File& file, const Source& source, Type type, bool are_values) const;

  Size memory_;
  std::map<Path, File> files_;
  std::map<std::pair<NodePtr, std::optional<Type>>, StoredPtr> lists_;
  std::vector<std::pair<const File*, StoredPtr>> taken_;  ///< null for a Spatter file
};

}  // namespace tally::app

// The lists and files that a run's problems name, each parsed once.
#pragma once

#include <map>

#include "app/data/readers.hpp"

namespace tally::app {

class FileCache {
 public:
  /// `memory` is the most bytes that one array may take.
  explicit FileCache(Size memory) : memory_(memory) {}

  /// The numbers of a list or a file, parsed so that they can become `type`.
  StoredPtr numbers(const Source& source, Type type, bool are_values);
  const SpatterEntry& spatter_entry(const Source& source);

 private:
  struct File {
    File(const Path& path, const Location& named_at) : mapped(path, named_at), content{path.string(), mapped.bytes()} {}
    MappedFile mapped;
    Content content;
    std::map<std::string, StoredPtr> parts;
    std::vector<SpatterEntry> entries;
  };
  File& open(const Source& source);

  Size memory_;
  std::map<Path, File> files_;
  std::map<std::pair<NodePtr, Type>, StoredPtr> lists_;
};

}  // namespace tally::app

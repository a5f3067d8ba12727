// Reading JSON with the lines that messages need. nlohmann/json is slow to compile: include this sparingly.
#pragma once

#include <nlohmann/json.hpp>
#include <vector>

#include "app/common/files.hpp"

namespace tally::app {

struct JsonFile {
  nlohmann::json root;
  std::vector<Location> records;  ///< where each object in the list of records begins
};

/// The list of records is the root's member `list_key` or, where that is empty, the root. Throws BadInput.
JsonFile parse_json(const Content& content, std::string_view list_key);

}  // namespace tally::app

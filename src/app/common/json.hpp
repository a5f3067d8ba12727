// Reading JSON with the lines that messages need. nlohmann/json is slow to compile: include this sparingly.
#pragma once

#include <nlohmann/json.hpp>
#include <vector>

#include "app/common/files.hpp"

namespace tally::app {

struct JsonFile {
  nlohmann::json root;
  std::vector<Location> records;  ///< where each object that lies `record_depth` levels down begins
};

JsonFile parse_json(const Content& content, int record_depth);

}  // namespace tally::app

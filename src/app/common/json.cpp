#include "app/common/json.hpp"

#include <algorithm>
#include <set>
#include <sstream>

#include "app/common/limits.hpp"
#include "app/common/text.hpp"

namespace tally::app {

JsonFile parse_json(const Content& content, std::string_view list_key) {
  using Event = nlohmann::json::parse_event_t;
  if (std::ssize(content.bytes) > limits::json_bytes) {
    reject({content.name}, "a JSON file may be at most {}", byte_text(limits::json_bytes));
  }
  const std::string_view text = content.text();
  std::istringstream stream{std::string(text)};
  Location reached{content.name, 1};
  std::size_t counted = 0;
  const auto here = [&]() -> const Location& {
    const std::size_t position = stream.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in);
    reached.line += std::count(text.begin() + counted, text.begin() + position, '\n');
    counted = position;
    return reached;
  };

  const int record_depth = list_key.empty() ? 1 : 2;
  std::string root_key;
  std::vector<Location> records;
  std::vector<std::set<std::string>> open_objects;
  const auto watch = [&](int depth, Event event, const nlohmann::json& parsed) {
    if (depth > limits::nesting) reject(here(), "nested more than {} deep", limits::nesting);
    if (event == Event::object_start) {
      open_objects.emplace_back();
      if (depth == record_depth && root_key == list_key) records.push_back(here());
    } else if (event == Event::object_end) {
      open_objects.pop_back();
    } else if (event == Event::key && !open_objects.back().insert(parsed.get<std::string>()).second) {
      reject(here(), "the key {} is given twice", quote(parsed.get<std::string>()));
    }
    if (event == Event::key && depth == 1) root_key = parsed.get<std::string>();
    return true;
  };
  try {
    auto root = nlohmann::json::parse(stream, watch, /*allow_exceptions=*/true, /*ignore_comments=*/true);
    return {std::move(root), std::move(records)};
  } catch (const nlohmann::json::exception& error) {
    const std::string_view message = error.what();
    reject(here(), "not valid JSON: {}", message.substr(message.find(' ') + 1, 200));
  }
}

}  // namespace tally::app

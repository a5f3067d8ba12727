#include "app/deck/node.hpp"

#include "app/common/numbers.hpp"

namespace tally::app {

const Entry* DeckNode::find(std::string_view key) const {
  for (const Entry& entry : entries) {
    if (entry.key == key) return &entry;
  }
  return nullptr;
}

void DeckNode::set(const Entry& entry) {
  std::erase_if(entries, [&](const Entry& old) { return old.key == entry.key; });
  entries.push_back(entry);
}

const std::string& as_text(const Entry& entry) {
  const DeckNode& value = *entry.value;
  if (value.is_list() || value.is_map()) {
    reject(entry.where, "'{}' takes a single value here, not a {}", entry.key, value.is_list() ? "list" : "map");
  }
  if (value.text.empty()) reject(entry.where, "'{}' has no value", entry.key);
  if (value.text.find('\0') != std::string::npos) reject(entry.where, "'{}' holds a NUL character", entry.key);
  return value.text;
}

Size as_count(const Entry& entry, Size least, Size most) {
  const std::string& text = as_text(entry);
  const auto count = parse_count(text);
  if (text == "000" || text.ends_with(".000")) {  // YAML takes [1,000] for a list
    reject(entry.value->where, "'{}' seems to have thousands separators; write 1000, 1_000 or 1e3", entry.key);
  }
  if (!count || *count < least || *count > most) {
    reject(entry.value->where, "'{}' must be a whole number from {} to {}, not {}", entry.key, least, most,
           quote(as_text(entry)));
  }
  return *count;
}

double as_real(const Entry& entry, double least, double most) {
  const auto real = parse_number<double>(as_text(entry));
  if (!real || !(*real >= least && *real <= most)) {
    reject(entry.value->where, "'{}' must be a number from {} to {}, not {}", entry.key, least, most,
           quote(as_text(entry)));
  }
  return *real;
}

bool as_flag(const Entry& entry) { return as_choice(entry, {"false", "true", "no", "yes", "off", "on"}) % 2 == 1; }

std::size_t as_choice(const Entry& entry, const Names& choices) {
  const std::string word = lowercase(trimmed(as_text(entry)));
  for (std::size_t i = 0; i < choices.size(); ++i) {
    if (choices[i] == word) return i;
  }
  reject(entry.value->where, "'{}' cannot be {} here; {}", entry.key, quote(as_text(entry)), suggestion(word, choices));
}

std::vector<Entry> as_items(const Entry& entry) {
  if (!entry.value->is_list()) return {entry};
  std::vector<Entry> items;
  items.reserve(entry.value->items.size());
  for (const NodePtr& item : entry.value->items) items.push_back({entry.key, item->where, item});
  return items;
}

}  // namespace tally::app

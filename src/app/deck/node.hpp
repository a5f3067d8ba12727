// A YAML document as a tree in which every value knows its line.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "app/common/errors.hpp"
#include "app/common/text.hpp"

namespace tally::app {

struct DeckNode;
using NodePtr = std::shared_ptr<const DeckNode>;

struct Entry {
  std::string key;
  Location where;
  NodePtr value;
};

struct DeckNode {
  enum class Shape { null, scalar, list, map };
  Shape shape = Shape::null;
  Location where;
  std::string text = {};
  std::vector<NodePtr> items = {};
  std::vector<Entry> entries = {};
  bool quoted = false;

  [[nodiscard]] bool is_scalar() const { return shape == Shape::scalar; }
  [[nodiscard]] bool is_list() const { return shape == Shape::list; }
  [[nodiscard]] bool is_map() const { return shape == Shape::map; }
  [[nodiscard]] const Entry* find(std::string_view key) const;
  /// Adds the entry, or replaces the one that has its key.
  void set(const Entry& entry);
};

/// Parses one document, within the limits on nesting and aliases. Where `origin` has no line, nor have the nodes.
NodePtr parse_yaml(const std::string& written, const Location& origin);

// An entry's value as each kind of thing. They throw BadInput, naming the key.
const std::string& as_text(const Entry& entry);
Size as_count(const Entry& entry, Size least, Size most);
double as_real(const Entry& entry, double least, double most);
bool as_flag(const Entry& entry);
/// The position of the value among the choices, whatever its letter case.
std::size_t as_choice(const Entry& entry, const Names& choices);
/// One entry for each item of a list, or else the entry itself.
std::vector<Entry> as_items(const Entry& entry);

}  // namespace tally::app

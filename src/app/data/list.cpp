#include "app/common/numbers.hpp"
#include "app/data/labels.hpp"
#include "app/data/readers.hpp"

namespace tally::app {
namespace {

void collect(const DeckNode& node, std::span<const Size> shape, std::vector<const DeckNode*>& leaves) {
  if (shape.empty() ? node.is_list() : !node.is_list() || std::ssize(node.items) != shape[0]) {
    reject(node.where, "the rows of a nested list must all have the same length");
  }
  if (shape.empty()) leaves.push_back(&node);
  for (const NodePtr& item : node.items) collect(*item, shape.subspan(1), leaves);
}

template <class T>
T list_number(const DeckNode& leaf, std::string_view part, Type type, Stored& stored) {
  // YAML spells infinity ".inf" and NaN ".nan".
  std::string text = replace_all(replace_all(lowercase(part), ".inf", "inf"), ".nan", "nan");
  if (const auto count = parse_count(text); count && *count >= 0 && !parse_number<double>(text))
    text = std::to_string(*count);
  const auto number = parse_number<T>(text);
  if (!number) reject(leaf.where, "the list item {} {}", quote(leaf.text), why_not_a_number(text, type));
  if constexpr (std::is_floating_point_v<T>) {
    if (stored.altered.empty() && is_altered(text, *number)) stored.altered = leaf.where.text() + ": " + text;
  }
  return *number;
}

/// Sets all but the numbers, and gives the items in C order.
std::vector<const DeckNode*> open_list(const NodePtr& list, Stored& stored) {
  for (const DeckNode* node = list.get(); node && node->is_list();
       node = node->items.empty() ? nullptr : node->items[0].get()) {
    stored.shape.push_back(std::ssize(node->items));
  }
  std::vector<const DeckNode*> leaves;
  collect(*list, stored.shape, leaves);
  stored.locate = [list, leaves](Size position) { return leaves[position]->where; };
  return leaves;
}

}  // namespace

Stored read_list(const NodePtr& list, Type type) {
  Stored stored;
  with_parsed_type(type, [&]<class T>(T) {
    auto& numbers = stored.numbers.emplace<std::vector<T>>();
    stored.complex = is_complex(type);
    for (const DeckNode* leaf : open_list(list, stored)) {
      const auto texts = stored.complex ? complex_parts(leaf->text) : std::array<std::string_view, 2>{leaf->text};
      for (int i = 0; i < stored.parts(); ++i) numbers.push_back(list_number<T>(*leaf, texts[i], type, stored));
    }
  });
  return stored;
}

Stored read_list_keys(const NodePtr& list) {
  Stored stored;
  LabelIndex index;
  for (const DeckNode* leaf : open_list(list, stored)) {
    if (!leaf->is_scalar()) reject(leaf->where, "a key is a word or a whole number; put quotes around this one");
    index.add(leaf->text);
  }
  index.finish(stored);
  return stored;
}

}  // namespace tally::app

#include "app/common/numbers.hpp"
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
T list_number(const DeckNode& leaf) {
  // YAML spells infinity ".inf" and NaN ".nan".
  const std::string text = replace_all(replace_all(lowercase(leaf.text), ".inf", "inf"), ".nan", "nan");
  if (const auto number = parse_number<T>(text)) return *number;
  if (const auto count = parse_count(text); count && *count >= 0) return static_cast<T>(*count);
  reject(leaf.where, "the list item {} {}", quote(leaf.text), why_not_a_number(text));
}

}  // namespace

Stored read_list(const NodePtr& list, Type type) {
  Stored stored;
  for (const DeckNode* node = list.get(); node && node->is_list();
       node = node->items.empty() ? nullptr : node->items[0].get()) {
    stored.shape.push_back(std::ssize(node->items));
  }
  std::vector<const DeckNode*> leaves;
  collect(*list, stored.shape, leaves);
  with_widest(type, [&]<class T>(T) {
    auto& numbers = stored.numbers.emplace<std::vector<T>>();
    for (const DeckNode* leaf : leaves) numbers.push_back(list_number<T>(*leaf));
  });
  stored.locate = [list, leaves](Size position) { return leaves[position]->where; };
  return stored;
}

}  // namespace tally::app

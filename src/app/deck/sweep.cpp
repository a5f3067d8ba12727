#include "app/deck/sweep.hpp"

#include "app/common/limits.hpp"
#include "app/deck/keys.hpp"

namespace tally::app {
namespace {

using Axis = std::vector<Entry>;

void check_count(Size points, const Location& where) {
  if (points > limits::cases) reject(where, "the sweep makes more than {} cases", limits::cases);
}

std::vector<NodePtr> combinations(const std::vector<Axis>& axes, const Location& where) {
  Size count = 1;
  for (const Axis& axis : axes) check_count(count *= std::ssize(axis), axis.front().where);
  std::vector<NodePtr> maps;
  for (Size point = 0; point < count; ++point) {
    DeckNode map{DeckNode::Shape::map, where};
    map.entries.reserve(axes.size());
    Size stride = count;
    for (const Axis& axis : axes) {
      stride /= std::ssize(axis);
      map.entries.push_back(axis[point / stride % std::ssize(axis)]);
    }
    maps.push_back(std::make_shared<DeckNode>(std::move(map)));
  }
  return maps;
}

Axis list_axis(const Entry& entry) {
  Axis axis = as_items(entry);
  if (axis.empty()) reject(entry.where, "{} sweeps over an empty list", quote(entry.key));
  return axis;
}

Axis source_axis(const Entry& entry) {
  Axis sources;
  for (const Entry& item : list_axis(entry)) {
    if (!item.value->is_map()) {
      sources.push_back(item);
      continue;
    }
    std::vector<Axis> options;
    for (const Entry& option : item.value->entries) {
      options.push_back(contains({"list", "column"}, option.key) ? Axis{option} : list_axis(option));
    }
    for (const NodePtr& map : combinations(options, item.where)) sources.push_back({item.key, item.where, map});
    check_count(std::ssize(sources), item.where);
  }
  return sources;
}

Axis axis_of(const Entry& entry, Sweep sweep) {
  if (sweep == Sweep::source) return source_axis(entry);
  const auto& items = entry.value->items;
  const bool nested = !items.empty() && items.front()->is_list();
  return sweep == Sweep::list || (sweep == Sweep::list_of_lists && nested) ? list_axis(entry) : Axis{entry};
}

}  // namespace

std::vector<NodePtr> sweep_points(const DeckNode& keys) {
  std::vector<Axis> axes;
  for (const KeyInfo& key : deck_keys()) {
    if (const Entry* entry = keys.find(key.name)) axes.push_back(axis_of(*entry, key.sweep));
  }
  return combinations(axes, keys.where);
}

}  // namespace tally::app

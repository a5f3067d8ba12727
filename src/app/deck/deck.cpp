#include "app/deck/deck.hpp"

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <map>
#include <set>

#include "app/common/limits.hpp"
#include "app/deck/keys.hpp"
#include "app/deck/sweep.hpp"

namespace tally::app {
namespace {

const KeyInfo& key_info(const Entry& entry) {
  for (const KeyInfo& key : deck_keys()) {
    if (key.name == entry.key) return key;
  }
  Names known = names_in(deck_keys());
  known.insert(known.end(), {"problems", "defaults"});
  if (contains(known, entry.key)) reject(entry.where, "'{}' belongs at the top of a deck", entry.key);
  reject(entry.where, "unknown key {}; {}", quote(entry.key), suggestion(entry.key, known));
}

Entry word(std::string key, std::string text, const Location& where) {
  return {std::move(key), where, std::make_shared<DeckNode>(DeckNode{DeckNode::Shape::scalar, where, std::move(text)})};
}

struct Override {
  Entry entry;
  std::string option;  ///< of the source that the key holds; empty to replace the whole value
  bool used = false;
};

Override parse_override(const std::string& text) {
  const Location where{"--set " + text};
  const std::size_t equals = text.find('=');
  if (equals == std::string::npos) reject(where, "expected KEY=VALUE");
  const std::string name = text.substr(0, equals);
  const std::string value = text.substr(equals + 1);
  const std::size_t dot = name.find('.');
  Override result{word(name.substr(0, dot), value, where), dot == std::string::npos ? "" : name.substr(dot + 1)};
  if (key_info(result.entry).sweep != Sweep::source && !result.option.empty()) {
    reject(where, "'{}' has no options", result.entry.key);
  }
  // Names and paths are taken as typed: {case}.npy is not YAML.
  if (!contains({"name", "output", "payload_output"}, name)) result.entry.value = parse_yaml(value, where);
  return result;
}

/// A source, or a list of sources, with one option set.
NodePtr with_option(const NodePtr& source, const Entry& option) {
  DeckNode changed = *source;
  if (source->is_list()) {
    for (NodePtr& item : changed.items) item = with_option(item, option);
  } else {
    if (!source->is_map())
      changed = {DeckNode::Shape::map, source->where, {}, {}, {{"pattern", source->where, source}}};
    changed.set(option);
  }
  return std::make_shared<DeckNode>(std::move(changed));
}

/// Some keys are two ways to say one thing, so a later layer's replaces an earlier one's.
void drop_rival(DeckNode& keys, std::string_view key) {
  static const std::map<std::string_view, Names> rivals{
      {"function", {"values"}}, {"values", {"function"}}, {"keys", {"indices", "bins"}}, {"indices", {"keys"}}};
  if (!rivals.contains(key)) return;
  std::erase_if(keys.entries, [&](const Entry& entry) { return contains(rivals.at(key), entry.key); });
}

Size written_bytes(const DeckNode& node) {
  Size bytes = std::ssize(node.text) + 1;
  for (const NodePtr& item : node.items) bytes += written_bytes(*item);
  for (const Entry& entry : node.entries) bytes += written_bytes(*entry.value);
  return bytes;
}

class Expander {
 public:
  Expander(const Selection& selection, const Catalog& catalog) : only_(selection.only), catalog_(catalog) {
    for (const std::string& text : selection.overrides) overrides_.push_back(parse_override(text));
  }

  void add_deck(const Deck& deck) {
    const NodePtr root = parse_yaml(deck.text, {deck.path.string(), 1});
    if (!root->is_map()) reject(root->where, "a deck is a map of keys, such as 'kind: scatter'");
    const Entry* defaults = root->find("defaults");
    const Entry* problems = root->find("problems");
    DeckNode shared;
    if (defaults) shared = *defaults->value;
    if (shared.is_scalar() || shared.is_list()) reject(shared.where, "'defaults' takes a map of keys");
    for (const Entry& entry : shared.entries) key_info(entry);

    DeckNode own = *root;
    std::erase_if(own.entries, [](const Entry& entry) { return entry.key == "defaults" || entry.key == "problems"; });
    const std::string stem = deck.path.stem().string();
    if (!problems) return add_problem(own, shared, stem, deck.path);

    for (const Entry& stray : own.entries) {
      reject(stray.where, "beside 'problems', '{}' belongs under 'defaults' or in a problem", key_info(stray).name);
    }
    if (problems->value->items.empty()) reject(problems->where, "'problems' takes a list of one or more problems");
    int number = 0;
    for (const NodePtr& item : problems->value->items) {
      if (!item->is_map()) reject(item->where, "a problem is a map of keys, such as 'kind: scatter'");
      add_problem(*item, shared, fmt::format("{}-{}", stem, ++number), deck.path);
    }
  }

  std::vector<Problem> finish() {
    for (const std::string& name : only_) {
      if (names_.contains(name)) continue;
      reject({"--only"}, "no problem is named {}; {}", quote(name),
             suggestion(name, Names(names_.begin(), names_.end())));
    }
    for (const Override& override : overrides_) {
      if (!override.used) reject(override.entry.where, "'{}' applies to none of these problems", override.entry.key);
    }
    return std::move(problems_);
  }

 private:
  [[nodiscard]] Kind kind_of(const DeckNode& own, const DeckNode& defaults) const {
    const Entry* kind = own.find("kind") ? own.find("kind") : defaults.find("kind");
    for (const Override& override : overrides_) {
      if (override.entry.key == "kind") kind = &override.entry;
    }
    if (!kind) reject(own.where, "'kind' is missing; it is one of {}", join(kind_names));
    return parse_kind(*kind);
  }

  void apply(Override& override, DeckNode& keys) {
    Entry entry = override.entry;
    if (!override.option.empty()) {
      const Entry* source = keys.find(entry.key);
      if (!source) return;
      entry.value = with_option(source->value, {override.option, entry.where, entry.value});
    }
    drop_rival(keys, entry.key);
    keys.set(entry);
    override.used = true;
  }

  void add_problem(const DeckNode& own, const DeckNode& defaults, const std::string& default_name, const Path& deck) {
    for (const Entry& entry : own.entries) key_info(entry);
    const Kind kind = kind_of(own, defaults);

    DeckNode keys{DeckNode::Shape::map, own.where};
    keys.set(word("name", default_name, own.where));
    keys.set(word("strategy", "auto", own.where));
    if (kind == Kind::gather || (kind == Kind::scatter && !defaults.find("keys")))
      keys.set(word("indices", "uniform", own.where));
    for (const Entry& entry : defaults.entries) {
      if (key_info(entry).applies_to(kind)) keys.set(entry);
    }
    for (const Entry& entry : own.entries) drop_rival(keys, entry.key);
    for (const Entry& entry : own.entries) {
      const KeyInfo& key = key_info(entry);
      if (!key.applies_to(kind)) {
        reject(entry.where, "'{}' does not apply to kind {}, only to {}", key.name, name_of(kind), join(key.kinds));
      }
      keys.set(entry);
    }

    const std::string name = as_text(*keys.find("name"));
    names_.insert(name);
    if (!only_.empty() && !contains(Names(only_.begin(), only_.end()), name)) return;
    for (Override& override : overrides_) {
      if (key_info(override.entry).applies_to(kind)) apply(override, keys);
    }

    const bool size_yields = defaults.find("size") && defaults.find("size")->value == size_node(keys);
    for (const NodePtr& point : sweep_points(keys)) {
      swept_bytes_ += written_bytes(*point);
      if (swept_bytes_ > limits::swept_bytes) {
        reject(own.where, "written out, the sweeps come to more than {}; put long lists in a file",
               byte_text(limits::swept_bytes));
      }
      Problem& problem = problems_.emplace_back(parse_problem(point, catalog_, deck.parent_path()));
      problem.size_yields = size_yields;
      cases_ += std::ssize(problem.strategies);
      if (cases_ > limits::cases) reject(own.where, "the decks make more than {} cases", limits::cases);
    }
  }

  static NodePtr size_node(const DeckNode& keys) { return keys.find("size") ? keys.find("size")->value : nullptr; }

  std::vector<std::string> only_;
  const Catalog& catalog_;
  std::vector<Override> overrides_;
  std::set<std::string> names_;
  std::vector<Problem> problems_;
  Size cases_ = 0, swept_bytes_ = 0;
};

}  // namespace

Deck read_deck(const Path& path) {
  // Read, not mapped, so that a deck can come down a pipe.
  Deck deck{path, std::string(limits::deck_bytes + 1, '\0')};
  const auto close = [](std::FILE* file) { std::fclose(file); };
  const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path.c_str(), "rb"));
  if (file) deck.text.resize(std::fread(deck.text.data(), 1, deck.text.size(), file.get()));
  if (!file || std::ferror(file.get())) reject({path.string()}, "cannot read the deck: {}", std::strerror(errno));
  if (std::ssize(deck.text) > limits::deck_bytes) {
    reject({path.string()}, "a deck may be at most {}; put long lists in a file", byte_text(limits::deck_bytes));
  }
  deck.text.shrink_to_fit();
  return deck;
}

std::vector<Problem> expand_decks(const std::vector<Deck>& decks, const Selection& selection, const Catalog& catalog) {
  Expander expander(selection, catalog);
  for (const Deck& deck : decks) expander.add_deck(deck);
  return expander.finish();
}

}  // namespace tally::app

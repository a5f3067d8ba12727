// Builds DeckNodes from yaml-cpp's events, which lets the limits act before anything is expanded.
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <map>
#include <sstream>

#include "app/common/limits.hpp"
#include "app/deck/node.hpp"

namespace tally::app {
namespace {

// No valid map comes near these. They keep the search for twins short, and a sweep's copies of a map small.
constexpr std::size_t most_keys = 40, longest_key = 60;

// A deck that was pasted from a web page may have these, and YAML takes them for letters.
constexpr std::string_view no_break_space = "\u00a0";
[[noreturn]] void refuse_no_break_space(const Location& where) {
  reject(where, "not valid YAML: put a plain space in the place of the no-break one");
}

class TreeBuilder final : public YAML::EventHandler {
 public:
  explicit TreeBuilder(Location origin) : origin_(std::move(origin)) {}

  [[nodiscard]] NodePtr root() const {
    return root_ ? root_ : std::make_shared<DeckNode>(DeckNode{DeckNode::Shape::null, origin_});
  }
  [[nodiscard]] Location locate(const YAML::Mark& mark) const {
    return {origin_.file, origin_.line > 0 ? origin_.line + std::max(mark.line, 0) : 0};
  }

  void OnDocumentStart(const YAML::Mark& mark) override {
    // yaml-cpp reports empty documents without end at a stray comma.
    if (mark.pos == document_start_) reject(locate(mark), "not valid YAML: unexpected character");
    document_start_ = mark.pos;
  }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    open(DeckNode::Shape::null, mark, anchor);
    close();
  }
  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& text) override {
    DeckNode& node = open(DeckNode::Shape::scalar, mark, anchor);
    node.text = text;
    node.quoted = tag == "!";
    close();
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) reject(locate(mark), "an alias refers to a value that contains it");
    attach(found->second, locate(mark));
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value) override {
    open(DeckNode::Shape::list, mark, anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value) override {
    open(DeckNode::Shape::map, mark, anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  /// A node, with the size and depth that it would have with its aliases written out.
  struct Subtree {
    std::shared_ptr<DeckNode> node;
    Size nodes = 1;
    int depth = 1;
  };
  struct Open {
    Subtree tree;
    YAML::anchor_t anchor;
    NodePtr key = nullptr;  ///< waiting for its value
  };

  DeckNode& open(DeckNode::Shape shape, const YAML::Mark& mark, YAML::anchor_t anchor) {
    if (std::ssize(open_) >= limits::nesting) reject(locate(mark), "nested more than {} deep", limits::nesting);
    open_.push_back({{std::make_shared<DeckNode>(DeckNode{shape, locate(mark)})}, anchor});
    return *open_.back().tree.node;
  }

  void close() {
    const Open done = std::move(open_.back());
    open_.pop_back();
    merge_keys(*done.tree.node);
    if (done.anchor != YAML::NullAnchor) anchors_[done.anchor] = done.tree;
    attach(done.tree, done.tree.node->where);
  }

  void attach(const Subtree& child, const Location& where) {
    if (open_.empty()) {
      if (child.node->shape == DeckNode::Shape::null) return;
      if (root_) reject(where, "a deck is one YAML document; list several problems under 'problems:'");
      root_ = child.node;
      return;
    }
    Open& parent = open_.back();
    parent.tree.nodes += child.nodes;
    parent.tree.depth = std::max(parent.tree.depth, child.depth + 1);
    if (parent.tree.nodes > limits::deck_nodes)
      reject(where, "aliases expand to more than {} values", limits::deck_nodes);
    if (parent.tree.depth > limits::nesting) reject(where, "nested more than {} deep", limits::nesting);

    DeckNode& node = *parent.tree.node;
    if (node.is_list()) {
      node.items.push_back(child.node);
    } else if (parent.key) {
      node.entries.push_back({parent.key->text, parent.key->where, child.node});
      parent.key = nullptr;
    } else {
      if (!child.node->is_scalar()) reject(where, "a key must be a word; text with {{braces}} needs quotes around it");
      if (child.node->text.find(no_break_space) != std::string::npos) refuse_no_break_space(where);
      if (child.node->text.size() > longest_key) reject(where, "unknown key {}", quote(child.node->text));
      if (node.find(child.node->text)) reject(where, "the key {} is given twice", quote(child.node->text));
      if (node.entries.size() >= most_keys) reject(where, "a map has more than {} keys", most_keys);
      parent.key = child.node;
    }
  }

  /// YAML's `<<: *other`, which yaml-cpp leaves to its caller.
  static void merge_keys(DeckNode& node) {
    const Entry* merge = node.find("<<");
    if (!merge) return;
    const std::vector<Entry> others = as_items(*merge);
    std::erase_if(node.entries, [](const Entry& entry) { return entry.key == "<<"; });
    for (const Entry& other : others) {
      if (!other.value->is_map()) reject(other.where, "'<<' takes a map or a list of maps");
      for (const Entry& entry : other.value->entries) {
        if (!node.find(entry.key)) node.entries.push_back(entry);
      }
      if (node.entries.size() > most_keys) reject(other.where, "a map has more than {} keys", most_keys);
    }
  }

  Location origin_;
  int document_start_ = -1;
  std::vector<Open> open_;
  std::map<YAML::anchor_t, Subtree> anchors_;
  NodePtr root_;
};

}  // namespace

NodePtr parse_yaml(const std::string& written, const Location& origin) {
  // In YAML a lone CR ends a line, but not for yaml-cpp. In UTF-16, which it reads, a byte is no character.
  const bool wide = written.find('\0') != std::string::npos;
  std::string text = wide ? written : replace_all(replace_all(written, "\r\n", "\n"), "\r", "\n");
  if (!wide) text.erase(text.find_last_not_of(" \t\n") + 1);  // after a line end, yaml-cpp overlooks an open quote
  TreeBuilder builder(origin);
  try {
    std::istringstream stream(text);
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(builder)) {
    }
  } catch (const YAML::Exception& error) {
    const Names lines = split(text, '\n');
    const auto mark_at = [&](std::size_t at) {
      YAML::Mark mark;
      mark.line = static_cast<int>(std::ranges::count(text.substr(0, at), '\n'));
      return mark;
    };
    if (error.msg == YAML::ErrorMsg::EOF_IN_SCALAR)
      reject(builder.locate(mark_at(text.find_last_of("\"'"))), "not valid YAML: a quote is never closed");
    if (const std::size_t at = text.find(no_break_space); at != std::string::npos) {
      if (const YAML::Mark mark = mark_at(at); mark.line <= error.mark.line && mark.line + 1 >= error.mark.line)
        refuse_no_break_space(builder.locate(mark));
    }
    const bool tab =
        error.mark.line >= 0 && error.mark.line < std::ssize(lines) && lines[error.mark.line].starts_with('\t');
    reject(builder.locate(error.mark), "not valid YAML: {}", tab ? "indent with spaces, not tabs" : error.msg);
  }
  return builder.root();
}

}  // namespace tally::app

#include "parsers.hpp"

#include <algorithm>
#include <set>

#include "app/data/open.hpp"
#include "app/deck/deck.hpp"
#include "app/report/compare.hpp"
#include "app/report/formats.hpp"

namespace tally::app {
namespace {

constexpr Size memory = 1 << 26;

void require(bool holds, const char* what) {
  if (!holds) throw std::logic_error(what);
}

void check_stored(const Stored& stored) {
  require(element_count(stored.shape) == stored.size(), "the shape is not the size");
  if (stored.size() > 0) require(!stored.locate(stored.size() - 1).file.empty(), "an element has no place");
}

/// The column's first and last few elements.
template <class T>
std::vector<T> ends_of(const Column& column) {
  const Size count = std::min<Size>(column.size(), 20);
  std::vector<T> ends(2 * count);
  column.fill(0, std::span(ends).first(count));
  column.fill(column.size() - count, std::span(ends).last(count));
  return ends;
}

void read_ends(const Column& column, Type type) {
  is_floating(type) ? void(ends_of<double>(column)) : void(ends_of<Size>(column));
}

/// One of the types that text is parsed differently for.
Type parsed_type(std::size_t choice) {
  constexpr std::array types{Type::f32, Type::f64, Type::i32, Type::c64, Type::c128};
  return types[choice % types.size()];
}

void check_indices(const Column& indices, Size least, Size bound) {
  for (const Size index : ends_of<Size>(indices)) require(index >= least && index < bound, "an index is out of range");
}

void check_keys(const Stored& keys) {
  check_stored(keys);
  const auto& texts = keys.labels->texts;
  require(std::set(texts.begin(), texts.end()).size() == texts.size(), "a label is there twice");
  check_indices(*stored_column(std::make_shared<Stored>(keys), Type::i64), 0, std::ssize(texts));
}

void check_problem(const Problem& problem) {
  for (const auto& source :
       {std::optional(problem.indices), problem.values, problem.segments, problem.sources, problem.weights}) {
    if (source && !source->file.empty()) return;  // a made-up path is never opened
  }
  FileCache files(memory);
  const Inputs inputs = open_inputs(problem, files);
  if (inputs.indices) check_indices(*inputs.indices, inputs.dropped > 0 ? -1 : 0, inputs.bins);
  if (inputs.offsets) check_indices(*inputs.offsets, 0, inputs.size + 1);
  if (inputs.values) {
    require(inputs.values->size() == inputs.size * inputs.row_numbers(), "there are not as many values as the size");
    read_ends(*inputs.values, inputs.type);
  }
  const Description description = describe(problem, inputs);
  const std::string json = json_format.head({}, true) +
                           json_format.row(description, {*problem.strategies[0].info, {}}) +
                           std::string(json_format.tail);
  try {
    read_results({"written", json});
  } catch (const BadInput& error) {
    throw std::logic_error(error.what());
  }
}

void parse_deck(const Content& content) {
  static const Catalog catalog{{Kind::reduce, "auto", "", ""},  {Kind::grid, "auto", "", ""},
                               {Kind::scatter, "auto", "", ""}, {Kind::segment, "auto", "", ""},
                               {Kind::gather, "auto", "", ""},  {Kind::sort, "auto", "", ""}};
  const auto problems = expand_decks({{content.name, std::string(content.bytes)}}, {}, catalog);
  std::for_each_n(problems.begin(), std::min<std::size_t>(problems.size(), 8), check_problem);
}

void parse_text(const Content& content) {
  // The length picks the options, so that a fuzzer can steer them.
  static const std::array<TextOptions, 9> options{TextOptions{{Size{1}}},
                                                  TextOptions{{"*"}},
                                                  TextOptions{{"key"}},
                                                  TextOptions{{"value", "bin"}},
                                                  TextOptions{},
                                                  TextOptions{{Size{0}}, ';', ',', 1},
                                                  TextOptions{.columns = {"1"}, .header = true},
                                                  TextOptions{.columns = {Size{1}}, .header = false, .comments = false},
                                                  TextOptions{.columns = {"value"}, .comments = true}};
  const std::size_t length = content.bytes.size();
  const TextOptions& chosen = options[length % options.size()];
  const Content named{content.name + (length % 5 < 2 ? ".txt" : ".csv"), content.bytes};
  if (length % 4 == 3 && chosen.columns.size() < 2) return check_keys(read_delimited_keys(named, chosen, memory));
  check_stored(read_delimited(named, chosen, parsed_type(length / 4), memory));
}

void parse_matrix(const Content& content) {
  const auto parts = read_matrix_market(content, parsed_type(content.bytes.size()), memory);
  for (const Stored& part : parts) {
    check_stored(part);
    require(part.size() == parts[0].size(), "the parts differ in length");
    if (part.extent) check_indices(*stored_column(std::make_shared<Stored>(part), Type::i64), 0, *part.extent);
  }
}

void parse_npy(const Content& content) {
  if (content.bytes.size() % 8 == 4) return check_keys(read_npy_keys(content, memory));
  const auto type = static_cast<Type>(content.bytes.size() / 8 % type_names.size());
  const auto stored = std::make_shared<Stored>(read_npy(content, type, memory));
  check_stored(*stored);
  first_altered(*stored, type);
  read_ends(*stored_column(stored, type), type);
}

void parse_packed(const Content& content) {
  const bool archive = content.bytes.starts_with("PK");
  const Unpacked unpacked = archive ? unpack_npz(content, "x", memory) : unpack_gzip(content, memory);
  (archive ? parse_npy : parse_text)({content.name, unpacked.bytes});
}

void parse_spatter(const Content& content) {
  for (const SpatterEntry& entry : read_spatter(content)) {
    if (!entry.refusal.empty()) continue;
    require(!entry.pattern.empty() && *std::min_element(entry.pattern.begin(), entry.pattern.end()) >= 0,
            "a bad pattern");
  }
}

void parse_results(const Content& content) {
  const SavedRun run = read_results(content);
  require(compare_runs(run, run, 0).regressions == 0, "a run regressed against itself");
}

}  // namespace

bool try_parser(std::string_view parser, std::string_view bytes) {
  static const std::map<std::string_view, void (*)(const Content&)> parsers{
      {"deck", parse_deck},       {"text", parse_text},       {"mtx", parse_matrix},   {"npy", parse_npy},
      {"spatter", parse_spatter}, {"results", parse_results}, {"packed", parse_packed}};
  try {
    parsers.at(parser)({"input", bytes});
    return true;
  } catch (const BadInput& error) {
    require(std::string_view(error.what()).starts_with("input"), "a message does not name the file");
    return false;
  } catch (const TooLarge&) {
    return false;
  }
}

}  // namespace tally::app

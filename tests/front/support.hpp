// Decks and columns in a line each.
#pragma once

#include <gmock/gmock.h>

#include "app/data/open.hpp"
#include "app/deck/deck.hpp"

namespace tally::app {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

inline constexpr Size ample_memory = Size{1} << 32;

inline const Catalog& small_catalog() {
  static const Catalog catalog = [] {
    Catalog rows;
    for (const Kind kind : {Kind::reduce, Kind::grid, Kind::scatter, Kind::segment, Kind::gather, Kind::sort}) {
      rows.push_back({kind, "atomic", "tally::Atomic", ""});
      rows.push_back({.kind = kind, .name = "exact", .tag = "tally::Exact", .summary = "", .reproducible = true});
      rows.push_back({kind, "auto", "tally::Auto", ""});
      rows.push_back({.kind = kind, .name = "racy", .tag = "tally::Racy", .summary = "", .safe = false});
    }
    return rows;
  }();
  return catalog;
}

inline std::vector<Problem> expand(const std::string& deck, const Selection& selection = {}) {
  return expand_decks({{"deck.yaml", deck}}, selection, small_catalog());
}

/// `keys` is the inside of a YAML map on one line.
inline Inputs inputs_of(const std::string& keys) {
  FileCache files(ample_memory);
  return open_inputs(expand("{" + keys + "}").at(0), files);
}

template <class T>
std::vector<T> all_of(const ColumnPtr& column) {
  std::vector<T> values(column->size());
  column->fill(0, std::span(values));
  return values;
}

template <class T>
std::vector<T> all_of(const Stored& stored) {
  return std::visit([](const auto& numbers) { return std::vector<T>(numbers.begin(), numbers.end()); }, stored.numbers);
}

/// Each row's label.
inline std::vector<std::string> keys_of(const Stored& stored) {
  std::vector<std::string> keys;
  for (const Size place : all_of<Size>(stored)) keys.push_back(stored.labels->texts.at(place));
  return keys;
}

/// The message of the BadInput that `action` throws.
template <class Action>
std::string refusal(const Action& action) {
  try {
    action();
  } catch (const BadInput& error) {
    return error.what();
  }
  return "(accepted)";
}

struct Fault {
  std::string input, place, cause;
};

template <class Read>
void expect_refusals(const Read& read, const std::vector<Fault>& faults) {
  for (const Fault& fault : faults) {
    EXPECT_THAT(refusal([&] { read(fault.input); }), AllOf(StartsWith(fault.place + ": "), HasSubstr(fault.cause)))
        << fault.input.substr(0, 200);
  }
}

inline std::string repeated(std::string_view text, int times) {
  std::string all;
  for (int i = 0; i < times; ++i) all += text;
  return all;
}

}  // namespace tally::app

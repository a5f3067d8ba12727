// Decks, with their defaults and the command line's overrides, expanded into problems.
#pragma once

#include <string>
#include <vector>

#include "app/deck/problem.hpp"

namespace tally::app {

struct Deck {
  Path path;
  std::string text;
};

Deck read_deck(const Path& path);

struct Selection {
  std::vector<std::string> overrides = {};  ///< KEY=VALUE or KEY.OPTION=VALUE
  std::vector<std::string> only = {};       ///< the problems' names; empty for all
};

/// Every sweep point of every problem, in order. Throws BadInput.
std::vector<Problem> expand_decks(const std::vector<Deck>& decks, const Selection& selection, const Catalog& catalog);

}  // namespace tally::app

// A few numbers that stand for a whole array in the checks of range and type, so that ranks can share the scanning.
#pragma once

#include <array>

#include "app/data/stored.hpp"

namespace tally::app {

/// The position of a number that scores highest by some measure, or -1 where none has a score.
struct Witness {
  Size score = INT64_MIN, position = -1;
};

/// The highest and the lowest finite number, the one nearest to zero, and the one that is hardest to hold: the integer
/// with the most significant bits, or a floating-point number that is not whole. A type that holds these holds all.
using Witnesses = std::array<Witness, 4>;

/// Of `count` numbers that have stayed in their file.
Witnesses find_witnesses(const Stored& stored, Size first, Size count);

}  // namespace tally::app

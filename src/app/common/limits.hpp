// What the driver refuses, so that a mistake costs a message and not the machine. docs/files.md lists these.
#pragma once

#include "app/common/types.hpp"

namespace tally::app::limits {

inline constexpr Size deck_bytes = Size{1} << 19;
inline constexpr Size deck_nodes = 1'000'000;       ///< with every alias expanded
inline constexpr Size swept_bytes = Size{1} << 24;  ///< of the problems written out, once for each sweep point
inline constexpr int nesting = 32;                  ///< in a deck or a JSON file
inline constexpr Size cases = 20'000;               ///< in one run
inline constexpr Size line_bytes = Size{1} << 20;   ///< of the lines from which a table's layout is worked out
// Compressed data may unpack to this much, plus this many times its own size.
inline constexpr Size unpacked_bytes = Size{1} << 27, unpacked_ratio = 100;
inline constexpr Size json_bytes = Size{1} << 28;
inline constexpr Size json_records = 100'000;  ///< a result file's cases, or a Spatter file's entries
inline constexpr Size count = Size{1} << 48;   ///< any size or product of sizes; byte counts then cannot overflow
inline constexpr Size samples = 1'000'000;
inline constexpr Size components = 1 << 16;
inline constexpr Size cells = 4096;  ///< along one side; leaves a particle's f32 position 12 bits of fraction
inline constexpr Size spatter_pattern = Size{1} << 22;  ///< offsets that one file's generator strings stand for

}  // namespace tally::app::limits

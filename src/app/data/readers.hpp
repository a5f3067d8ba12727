// One reader for each format. All throw BadInput, or TooLarge where the numbers need more than `memory` bytes.
// A result's `locate` needs the content to be still alive.
#pragma once

#include <array>

#include "app/common/files.hpp"
#include "app/data/stored.hpp"
#include "app/deck/source.hpp"

namespace tally::app {

/// Nested lists give more axes.
Stored read_list(const NodePtr& list, Type type);

/// `type` matters only to numbers wider than any of tally's, which are rounded straight to it.
/// Given the file that the content is, other real numbers stay in it.
Stored read_npy(const Content& content, Type type, Size memory, const MappedFile* stays_in = nullptr);

/// One axis, or two where several columns are selected.
Stored read_delimited(const Content& content, const TextOptions& options, Type type, Size memory);

/// The entries' rows, columns and values.
std::array<Stored, 3> read_matrix_market(const Content& content, Type type, Size memory);

// Readers of keys. Each key becomes its place among the `labels`.
Stored read_list_keys(const NodePtr& list);
Stored read_npy_keys(const Content& content, Size memory);
Stored read_delimited_keys(const Content& content, const TextOptions& options, Size memory);

/// The index stream pattern[j] + delta * i, with j running fastest and i < count.
struct SpatterEntry {
  Location where;
  std::vector<Size> pattern = {};
  Size delta = 8;
  Size count = 1024;
  std::string refusal = {};  ///< why it cannot be replayed; the file's other entries still can
};
std::vector<SpatterEntry> read_spatter(const Content& content);

}  // namespace tally::app

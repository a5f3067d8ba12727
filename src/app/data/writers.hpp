#pragma once

#include <vector>

#include "app/common/files.hpp"
#include "app/data/inputs.hpp"

namespace tally::app {

/// Such as "f8": the name of the type in a .npy header.
std::string npy_code(Type type);

/// Replaces `path` with the array, as .npy or .csv by its name. A CSV row is one step along the first axes. With
/// `labels`, it starts with its key, and there is a header.
void write_array(const Path& path, Span values, const std::vector<Size>& shape, const Labels* labels);

/// The bytes of that file for its elements from `first` on, which are whole rows. With `head`, they start the file.
std::string array_part(const Path& path, Span values, Size first, bool head, const std::vector<Size>& shape,
                       const Labels* labels);

}  // namespace tally::app

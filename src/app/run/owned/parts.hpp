// Putting together what the ranks hold in parts. Every rank must make these calls.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "app/common/types.hpp"
#include "app/run/checksum.hpp"

namespace tally::app::parts {

/// Element r goes to rank r, and element r of the result comes from it.
std::vector<Size> all_to_all(const std::vector<Size>& sent);

/// The text of the lowest rank that has any.
std::string first_text(const std::string& mine);

using Read = std::function<void(Size first, std::span<std::byte>)>;

/// Adds the bytes of all ranks to rank 0's checksum, in rank order and a piece at a time. `read` gives this rank's.
void add_to(Checksum& checksum, Size bytes, const Read& read);

}  // namespace tally::app::parts

// Every parser behind one signature.
#pragma once

#include <string_view>

namespace tally::app {

/// `parser` is the name of a folder of seeds. Returns false where the bytes were refused in the proper way. Throws
/// where they were refused in another way, or where what was read from them contradicts itself.
bool try_parser(std::string_view parser, std::string_view bytes);

}  // namespace tally::app

// Compressed files: gzip through zlib, and NumPy's .npz through libzip. Both check the data's CRC.
#pragma once

#include <memory>

#include "app/common/files.hpp"

namespace tally::app {

struct Unpacked {
  std::unique_ptr<char[]> buffer;
  std::string_view bytes;
  std::string name = {};  ///< of the array
};

// Both throw BadInput, also past the limit on the unpacked size, or TooLarge where that is more than `memory`.
Unpacked unpack_gzip(const Content& content, Size memory);
/// The .npy file of the array. `array` may be empty where there is only one.
Unpacked unpack_npz(const Content& content, const std::string& array, Size memory);

}  // namespace tally::app

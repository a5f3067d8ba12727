#include "app/run/checksum.hpp"

#include <fmt/format.h>
#include <xxhash.h>

#include <bit>

namespace tally::app {

static_assert(std::endian::native == std::endian::little, "checksums are defined on little-endian bytes");

Checksum::Checksum() : state_(XXH3_createState(), XXH3_freeState) { XXH3_64bits_reset(state_.get()); }

Checksum& Checksum::add_bytes(std::span<const std::byte> bytes) {
  XXH3_64bits_update(state_.get(), bytes.data(), bytes.size());
  return *this;
}

std::string Checksum::hex() const { return fmt::format("{:016x}", XXH3_64bits_digest(state_.get())); }

}  // namespace tally::app

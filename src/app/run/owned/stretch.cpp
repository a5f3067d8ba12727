#include "app/run/owned/stretch.hpp"

#include "app/run/owned/parts.hpp"
#include "app/run/world.hpp"

namespace tally::app {

Interval my_share(Size count, Size grain) { return detail::share(count, world::rank(), world::size(), grain); }

Stretch::Stretch(const std::string& label, Type type, Interval rows, int columns)
    : type_(type), rows_(rows), columns_(columns), memory_(allocate<std::byte>(label, size() * bytes_of(type))) {}

void Stretch::upload(const Column& whole) const {
  app::upload({type_, data(), size()},
              [&](Size first, Span piece) { fill_in_parallel(whole, rows_.begin * columns_ + first, piece); });
}

void Stretch::add_to(Checksum& checksum) const {
  parts::add_to(checksum, std::ssize(memory_),
                [&](Size first, std::span<std::byte> piece) { to_host(piece, data() + first); });
}

std::uint64_t Stretch::fingerprint() const {
  Size hash[] = {static_cast<Size>(app::fingerprint(data(), std::ssize(memory_)))};
  world::add_up(hash);
  return hash[0];
}

}  // namespace tally::app

#include "app/run/owned/parts.hpp"

#include <algorithm>

#include "app/run/world.hpp"
#include "tally/distributed/network.hpp"

namespace tally::app::parts {

std::vector<Size> all_to_all(const std::vector<Size>& sent) {
  std::vector<Size> received(sent.size());
  world::network().all_to_all(sent.data(), received.data());
  return received;
}

std::string first_text(const std::string& mine) {
  const bool first = world::first_rank_with(!mine.empty()) == world::rank();
  const std::vector<Size> letters = world::broadcast(first, {mine.begin(), mine.end()});
  return {letters.begin(), letters.end()};
}

void add_to(Checksum& checksum, Size bytes, const Read& read) {
  constexpr Size piece = Size{4} << 20;
  const Network& network = world::network();
  const std::vector<Size> lengths = all_to_all(std::vector(network.size(), bytes));
  std::vector<std::byte> buffer(std::min(piece, std::ranges::max(lengths)));
  for (int sender = 0; sender < network.size(); ++sender) {
    for (Size first = 0; first < lengths[sender]; first += piece) {
      const auto part = std::span(buffer).first(std::min(piece, lengths[sender] - first));
      const Network::Message to_first{0, part.data(), part.size()}, from_sender{sender, part.data(), part.size()};
      const bool sends = network.rank() == sender, receives = network.rank() == 0;
      if (sends) read(first, part);
      network.start({&to_first, sends && !receives ? 1U : 0U}, {&from_sender, receives && !sends ? 1U : 0U});
      network.finish();
      if (receives) checksum.add(part);
    }
  }
}

}  // namespace tally::app::parts

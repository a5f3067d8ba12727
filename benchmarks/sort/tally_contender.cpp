#include <memory>

#include "contenders.hpp"
#include "tally/sort/sort.hpp"

namespace sort_benchmark {
namespace {

template <class Tag, class Key>
Contender<Key> contender(const Arrays<Key>& arrays) {
  const auto workspace = std::make_shared<tally::Workspace>(Exec{});
  const auto sort = [=] {
    const tally::Options options{.workspace = workspace.get()};
    if (arrays.offsets.size() > 0) {
      tally::sort_segments(Exec{}, arrays.offsets, arrays.keys, Tag{}, options);
    } else if (arrays.payload.size() > 0) {
      tally::sort(Exec{}, arrays.keys, arrays.payload, Tag{}, options);
    } else {
      tally::sort(Exec{}, arrays.keys, Tag{}, options);
    }
    return arrays;
  };
  return {std::string(Tag::name), sort, [=] { return workspace->bytes(); }};
}

}  // namespace

template <class Key>
Contender<Key> tally_contender(const std::string& strategy, const Arrays<Key>& arrays) {
  if (strategy == tally::Bitonic::name) return contender<tally::Bitonic>(arrays);
  if (strategy == tally::Partition::name) return contender<tally::Partition>(arrays);
  return contender<tally::Auto>(arrays);
}

template Contender<std::uint32_t> tally_contender(const std::string&, const Arrays<std::uint32_t>&);
template Contender<std::uint64_t> tally_contender(const std::string&, const Arrays<std::uint64_t>&);
template Contender<double> tally_contender(const std::string&, const Arrays<double>&);

}  // namespace sort_benchmark

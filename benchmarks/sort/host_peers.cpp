// The peers on a host: vqsort, which has one thread, and IPS4o, with as many as Kokkos. Both take whole arrays of bare
// keys, of the types that C++ has.
#include <hwy/contrib/sort/vqsort.h>

#include <ips4o.hpp>
#include <memory>

#include "contenders.hpp"

namespace sort_benchmark {

template <class Key>
std::vector<Contender<Key>> peers(const Arrays<Key>& arrays) {
  if (arrays.offsets.size() > 0 || arrays.payload.size() > 0) return {};
  const auto contender = [&](const char* name, auto sort) {
    return Contender<Key>{name, [=] {
                            sort(arrays.keys.data(), arrays.keys.size());
                            return arrays;
                          }};
  };
  const auto sorter = std::make_shared<hwy::Sorter>();
  const int threads = Exec{}.concurrency();
  return {contender("vqsort", [=](Key* keys, std::size_t size) { (*sorter)(keys, size, hwy::SortAscending()); }),
          contender("ips4o", [=](Key* keys, std::size_t size) {
            ips4o::parallel::sort(keys, keys + size, std::less<>(), threads);
          })};
}

template <>
std::vector<Contender<tally::half>> peers(const Arrays<tally::half>&) {
  return {};
}

template std::vector<Contender<std::uint32_t>> peers(const Arrays<std::uint32_t>&);
template std::vector<Contender<std::uint64_t>> peers(const Arrays<std::uint64_t>&);
template std::vector<Contender<float>> peers(const Arrays<float>&);
template std::vector<Contender<double>> peers(const Arrays<double>&);

}  // namespace sort_benchmark

// The peers on CUDA. They sort between two copies of the array and may leave the result in either, which is
// their fastest form.
#include <cuda_fp16.h>

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_segmented_sort.cuh>
#include <stdexcept>

#include "contenders.hpp"

namespace sort_benchmark {

template <class Key>
std::vector<Contender<Key>> peers(const Arrays<Key>& arrays) {
  const int size = arrays.keys.extent_int(0), segments = arrays.offsets.extent_int(0) - 1;
  const Arrays<Key> copy{allocate<Key>(size), allocate<Word<Key>>(arrays.payload.size()), arrays.offsets};
  const auto call = [=](void* temporary, std::size_t& bytes) {
    using Native = std::conditional_t<std::is_same_v<Key, tally::half>, __half, Key>;
    cub::DoubleBuffer<Native> keys(reinterpret_cast<Native*>(arrays.keys.data()),
                                   reinterpret_cast<Native*>(copy.keys.data()));
    cub::DoubleBuffer<Word<Key>> payload(arrays.payload.data(), copy.payload.data());
    const cudaStream_t stream = Exec{}.cuda_stream();
    constexpr int bits = 8 * sizeof(Key);
    cudaError_t error = cudaSuccess;
    if (segments > 0) {
      const int* offsets = arrays.offsets.data();
      error = cub::DeviceSegmentedSort::SortKeys(temporary, bytes, keys, size, segments, offsets, offsets + 1, stream);
    } else if (arrays.payload.size() > 0) {
      error = cub::DeviceRadixSort::SortPairs(temporary, bytes, keys, payload, size, 0, bits, stream);
    } else {
      error = cub::DeviceRadixSort::SortKeys(temporary, bytes, keys, size, 0, bits, stream);
    }
    if (error != cudaSuccess) throw std::runtime_error(cudaGetErrorString(error));
    return keys.selector == 0 ? arrays : copy;
  };
  std::size_t needed = 0;
  call(nullptr, needed);
  const auto temporary = allocate<char>(needed);
  const auto sort = [=] {
    std::size_t bytes = needed;
    return call(temporary.data(), bytes);
  };
  return {{"cub", sort, [=] { return needed + size * sizeof(Key) + copy.payload.size() * sizeof(Word<Key>); }}};
}

template std::vector<Contender<std::uint32_t>> peers(const Arrays<std::uint32_t>&);
template std::vector<Contender<std::uint64_t>> peers(const Arrays<std::uint64_t>&);
template std::vector<Contender<tally::half>> peers(const Arrays<tally::half>&);
template std::vector<Contender<float>> peers(const Arrays<float>&);
template std::vector<Contender<double>> peers(const Arrays<double>&);

}  // namespace sort_benchmark

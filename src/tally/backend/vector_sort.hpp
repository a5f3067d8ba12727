// One host thread's sort of contiguous keys: Highway's vqsort under TALLY_HAVE_HIGHWAY, else std::sort.
#pragma once

#include <algorithm>
#include <cstddef>

#if defined(TALLY_HAVE_HIGHWAY) && !defined(TALLY_PORTABLE)
#include <hwy/contrib/sort/vqsort.h>
#include <hwy/targets.h>
#endif

namespace tally::backend {

/// Each thread needs its own.
class VectorSort {
 public:
#if defined(TALLY_HAVE_HIGHWAY) && !defined(TALLY_PORTABLE)
  static constexpr bool available = true;

  /// Whether it runs on 512-bit vectors here.
  static bool is_wide() {
    static const bool wide = (hwy::SupportedTargets() & HWY_AVX3) != 0;
    return wide;
  }

  template <class Key>
  void operator()(Key* keys, std::size_t count) const {
    sorter_(keys, count, hwy::SortAscending());
  }

 private:
  hwy::Sorter sorter_;
#else
  static constexpr bool available = false;
  static bool is_wide() { return false; }

  template <class Key>
  void operator()(Key* keys, std::size_t count) const {
    std::sort(keys, keys + count);
  }
#endif
};

}  // namespace tally::backend

// Which vendor code is compiled. Defining TALLY_PORTABLE forces the portable twin of all of it.
#pragma once

#include <Kokkos_Core.hpp>

#if !defined(TALLY_PORTABLE) && defined(KOKKOS_ENABLE_CUDA)
#define TALLY_NATIVE_CUDA
#elif !defined(TALLY_PORTABLE) && defined(KOKKOS_ENABLE_HIP)
#define TALLY_NATIVE_HIP
#endif

#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
#define TALLY_UNROLL _Pragma("unroll")
#else
#define TALLY_UNROLL
#endif

/// Keeps a rare path out of the loop that calls it.
#define TALLY_COLD __attribute__((noinline))

/// Opens a block whose floating-point arithmetic must be done as written. Clang's flags for reordering it define no
/// macro, so they cannot be refused; this overrides them. Its GPU targets take only the second pragma.
#if defined(__clang__) && !defined(__NVCC__) && !defined(__CUDA_ARCH__) && !defined(__HIP_DEVICE_COMPILE__)
#define TALLY_STRICT_FP _Pragma("float_control(precise, on)")
#elif defined(__clang__) && !defined(__NVCC__)
#define TALLY_STRICT_FP _Pragma("clang fp reassociate(off)")
#else
#define TALLY_STRICT_FP
#endif

namespace tally::backend {

/// Whether the compiler says that it may reorder arithmetic, or ignore NaN or the sign of zero.
#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || defined(__NO_SIGNED_ZEROS__) || \
    (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__)
inline constexpr bool fast_math = true;
#else
inline constexpr bool fast_math = false;
#endif

template <class Exec>
inline constexpr bool is_serial = false;
#if defined(KOKKOS_ENABLE_SERIAL)
template <>
inline constexpr bool is_serial<Kokkos::Serial> = true;
#endif

}  // namespace tally::backend

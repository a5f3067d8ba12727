// Hints for the loops that compilers misjudge.
#pragma once

// TALLY_NO_UNROLL is for a GPU loop that seldom runs more than a few times. TALLY_UNROLL_8 is for a loop of up to
// eight turns that a host should unroll too, which GCC does not at -O2.
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
#define TALLY_NO_UNROLL _Pragma("unroll 1")
#define TALLY_UNROLL_8 _Pragma("unroll")
#elif defined(__GNUC__) && !defined(__clang__) && !defined(__NVCC__) && !defined(TALLY_PORTABLE)
#define TALLY_NO_UNROLL
#define TALLY_UNROLL_8 _Pragma("GCC unroll 8")
#else
#define TALLY_NO_UNROLL
#define TALLY_UNROLL_8
#endif

// Ends a branch whose loads a GPU compiler would otherwise merge with those of the other branch, after computing all
// their addresses into registers.
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
#define TALLY_NO_MERGE asm volatile("")
#else
#define TALLY_NO_MERGE static_cast<void>(0)
#endif

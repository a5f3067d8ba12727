// The public header of tally::KernelsSum, which needs Kokkos Kernels.
#pragma once

#include "tally/baselines/reduce/kokkos_kernels.hpp"

// The public header of tally::Spmv, which needs Kokkos Kernels.
#pragma once

#include "tally/baselines/plan/spmv.hpp"

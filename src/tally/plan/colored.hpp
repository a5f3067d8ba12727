// The public header of tally::Colored, which needs Kokkos Kernels.
#pragma once

#include "tally/baselines/plan/colored.hpp"

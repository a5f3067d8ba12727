// Sums, exchanges and sorts over MPI ranks. Needs MPI, so tally.hpp leaves it out.
#pragma once

#include "tally/distributed/communicator.hpp"
#include "tally/distributed/exchange.hpp"
#include "tally/distributed/global_sort.hpp"

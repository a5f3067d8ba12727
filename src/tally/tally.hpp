// All of tally that needs Kokkos alone.
#pragma once

#include "tally/exact/reducer.hpp"
#include "tally/grid/grid.hpp"
#include "tally/plan/plan.hpp"
#include "tally/reduce/reduce.hpp"
#include "tally/scatter/scatter.hpp"
#include "tally/segment/segment.hpp"
#include "tally/sort/argsort.hpp"
#include "tally/sort/group_by.hpp"
#include "tally/sort/sort.hpp"
#include "tally/version.hpp"

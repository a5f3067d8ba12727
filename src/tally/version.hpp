// The release that these headers belong to. CMake reads the project's version from here.
#pragma once

#define TALLY_VERSION_MAJOR 1
#define TALLY_VERSION_MINOR 0
#define TALLY_VERSION_PATCH 0

/// One number to compare with, in the form of KOKKOS_VERSION: 1.2.3 is 10203.
#define TALLY_VERSION (TALLY_VERSION_MAJOR * 10000 + TALLY_VERSION_MINOR * 100 + TALLY_VERSION_PATCH)

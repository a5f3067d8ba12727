// The parts of the extension, one for each file.
#pragma once

#include <nanobind/nanobind.h>

namespace tally::python {

void bind_sums(nanobind::module_& extension);
void bind_plans(nanobind::module_& extension);
void bind_sorts(nanobind::module_& extension);
void bind_distributed(nanobind::module_& extension);
void bind_xla(nanobind::module_& extension);

/// Frees the memory of every plan that Python still holds.
void release_plans();
void release_exchanges();

}  // namespace tally::python

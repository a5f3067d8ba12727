// The extension. It is compiled as tally._host, and with a GPU's Kokkos a second time as tally._gpu.
#include <exception>

#include "python/bindings/families.hpp"
#include "python/bindings/gil.hpp"
#include "tally/version.hpp"

namespace tally::python {
namespace {

/// The Python side then tries a more general call.
void translate(const std::exception_ptr& error, void*) {
  try {
    std::rethrow_exception(error);
  } catch (const Unsupported& unsupported) {
    PyErr_SetString(PyExc_NotImplementedError, unsupported.what());
  }
}

void bind(nb::module_& extension) {
  extension.attr("version") = nb::str("{}.{}.{}").format(TALLY_VERSION_MAJOR, TALLY_VERSION_MINOR, TALLY_VERSION_PATCH);
  extension.attr("space") = Exec::name();
  nb::register_exception_translator(translate);
  install_handlers([] {
    release_plans();
    release_exchanges();
  });
  bind_sums(extension);
  bind_plans(extension);
  bind_sorts(extension);
  bind_distributed(extension);
#ifdef TALLY_HAVE_XLA
  bind_xla(extension);
#endif
}

}  // namespace
}  // namespace tally::python

#ifdef TALLY_PYTHON_ON_GPU
NB_MODULE(_gpu, extension) { tally::python::bind(extension); }
#else
NB_MODULE(_host, extension) { tally::python::bind(extension); }
#endif

// The scatter-add as a handler of XLA's foreign function interface, for tally.jax.
#include <xla/ffi/api/ffi.h>

#include <exception>

#include "python/bindings/arrays.hpp"
#include "python/bindings/families.hpp"
#include "python/bindings/fill.hpp"

namespace tally::python {
namespace {

namespace ffi = xla::ffi;

/// XLA's buffers are packed, and tally.jax gives each of them two axes.
AnyArray matrix_of(const ffi::AnyBuffer& buffer) {
  using enum ffi::DataType;
  constexpr std::pair<ffi::DataType, Type> types[] = {{F32, Type::f32}, {F64, Type::f64},  {S32, Type::i32},
                                                      {S64, Type::i64}, {F16, Type::f16},  {BF16, Type::bf16},
                                                      {C64, Type::c64}, {C128, Type::c128}};
  const auto extents = buffer.dimensions();
  for (const auto& [theirs, ours] : types) {
    if (theirs != buffer.element_type() || extents.size() != 2) continue;
    auto* data = static_cast<std::byte*>(buffer.untyped_data());
    return {ours, detail::packed(data, extents[0], static_cast<int>(extents[1]))};
  }
  detail::fail("tally: XLA passed a buffer of another type or rank than tally.jax does");
}

ffi::Error add_rows(const Queue& queue, const ffi::AnyBuffer& values, const ffi::AnyBuffer& index,
                    const ffi::AnyBuffer& out, bool exact) {
  try {
    run(queue, [&](const Exec& exec, const Options& options) {
      runtime::AnyOperands operands;
      operands.exec = exec;
      operands.values = matrix_of(values);
      operands.out = matrix_of(out);
      const AnyArray list = matrix_of(index);
      operands.indices = list.as<const std::int32_t>();
      if (list.type == Type::i64) operands.indices = list.as<const std::int64_t>();
      fill(exec, operands.out, 0);
      prepare_call(runtime::Kind::scatter, exact ? Exact::name : Auto::name, operands, options)(options);
    });
  } catch (const std::exception& failure) {
    return ffi::Error::Internal(failure.what());
  }
  return ffi::Error::Success();
}

#ifdef TALLY_PYTHON_ON_GPU
ffi::Error segment_sum(void* stream, std::int32_t device, ffi::ScratchAllocator scratch, ffi::AnyBuffer values,
                       ffi::AnyBuffer index, ffi::Result<ffi::AnyBuffer> out, bool exact) {
  const auto allocate = [&](std::size_t bytes) {
    return scratch.Allocate(bytes, backend::wide_bytes).value_or(nullptr);
  };
  return add_rows({false, device, stream, allocate}, values, index, *out, exact);
}
auto context() {
  return ffi::Ffi::Bind().Ctx<ffi::PlatformStream<void*>>().Ctx<ffi::DeviceOrdinal>().Ctx<ffi::ScratchAllocator>();
}
#else
ffi::Error segment_sum(ffi::AnyBuffer values, ffi::AnyBuffer index, ffi::Result<ffi::AnyBuffer> out, bool exact) {
  return add_rows({}, values, index, *out, exact);
}
auto context() { return ffi::Ffi::Bind(); }
#endif

XLA_FFI_Error* segment_sum_handler(XLA_FFI_CallFrame* frame) {
  static const auto* const handler = context()
                                         .Arg<ffi::AnyBuffer>()
                                         .Arg<ffi::AnyBuffer>()
                                         .Ret<ffi::AnyBuffer>()
                                         .Attr<bool>("exact")
                                         .To(segment_sum)
                                         .release();
  return handler->Call(frame);
}

}  // namespace

void bind_xla(nb::module_& extension) {
  extension.attr("xla_segment_sum") = nb::capsule(reinterpret_cast<void*>(segment_sum_handler));
}

}  // namespace tally::python

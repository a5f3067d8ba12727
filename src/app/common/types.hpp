// The vocabulary that every stage of the driver shares.
#pragma once

#include <cstdint>
#include <span>
#include <type_traits>
#include <variant>

#include "runtime/types.hpp"

namespace tally::app {

using namespace runtime;

/// Host memory of any Type. The alternatives are in Type's order.
using Span = std::variant<std::span<float>, std::span<double>, std::span<std::int32_t>, std::span<std::int64_t>,
                          std::span<std::uint32_t>, std::span<std::uint64_t>>;

}  // namespace tally::app

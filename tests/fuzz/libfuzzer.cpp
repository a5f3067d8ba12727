#include <cstdint>
#include <cstdlib>

#include "parsers.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const char* const parser = std::getenv("TALLY_PARSER");
  tally::app::try_parser(parser ? parser : "deck", {reinterpret_cast<const char*>(data), size});
  return 0;
}

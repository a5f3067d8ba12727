// The pattern files of the Spatter benchmark.
#include <algorithm>

#include "app/common/json.hpp"
#include "app/common/limits.hpp"
#include "app/common/numbers.hpp"
#include "app/data/readers.hpp"

namespace tally::app {
namespace {

using Json = nlohmann::json;

class EntryReader {
 public:
  /// `budget` is the number of offsets that the file's generator strings may still stand for.
  EntryReader(SpatterEntry& entry, Size& budget) : entry_(entry), budget_(budget) {}

  /// `entries` is the number in the file.
  void read(const Json& object, Size entries) {
    if (const auto kernel = object.find("kernel"); kernel != object.end()) {
      if (!kernel->is_string() || !contains({"gather", "scatter"}, lowercase(trimmed(kernel->get<std::string>())))) {
        reject(entry_.where, "the kernel {} has no single index stream; tally replays gather and scatter",
               kernel->dump());
      }
    }
    for (const auto& item : object.items()) check_key(item.key());
    if (!object.contains("pattern")) reject(entry_.where, "the entry has no 'pattern'");
    entry_.delta = field(object, "delta", entry_.delta);
    entry_.count = field(object, "count", entry_.count);
    read_pattern(object["pattern"]);

    auto& pattern = entry_.pattern;
    const Size kept = field(object, "pattern-size", 0);
    if (kept > std::ssize(pattern))
      reject(entry_.where, "'pattern-size' is {}, but the pattern has {}", kept, pattern.size());
    if (kept > 0) pattern.resize(kept);
    // Spatter's default shares 65 GB among two arrays of doubles for each entry.
    Size boundary = field(object, "boundary", 0);
    if (boundary == 0) boundary = (65'000'000'000 - 1) / 8 / entries / 2;
    for (Size& offset : pattern) offset %= boundary;
    if (pattern.empty()) reject(entry_.where, "the pattern is empty");
  }

 private:
  /// Spatter has many keys that leave the indices alone. Only those that could change them are refused.
  void check_key(const std::string& key) const {
    if (contains({"seed", "random", "compress"}, key))
      reject(entry_.where, "tally cannot replay an entry with '{}'", key);
    for (const std::string_view known : {"pattern", "delta", "count", "pattern-size", "boundary"}) {
      if (key != known && key.size() <= known.size() + 1 && edit_distance(lowercase(key), known) <= 1) {
        reject(entry_.where, "unknown key {}; did you mean '{}'?", quote(key), known);
      }
    }
  }

  [[nodiscard]] Size number(std::string_view text, std::string_view what, Size least = 0) const {
    const auto value = parse_number<Size>(trimmed(text));
    if (!value || *value < least || *value > limits::count) {
      reject(entry_.where, "{} must be a whole number from {} to {}, not {}", what, least, limits::count, quote(text));
    }
    return *value;
  }

  [[nodiscard]] Size json_number(const Json& value, std::string_view what) const {
    if (value.is_number_unsigned() && value.get<std::uint64_t>() <= limits::count) return value.get<Size>();
    return number(value.is_string() ? value.get<std::string>() : value.dump(), what);
  }

  [[nodiscard]] Size field(const Json& object, const char* key, Size absent) const {
    return object.contains(key) ? json_number(object[key], quote(key)) : absent;
  }

  [[nodiscard]] std::vector<Size> numbers(std::string_view list, std::string_view what) const {
    std::vector<Size> all;
    for (const std::string_view item : split(list, ',')) all.push_back(number(item, what));
    return all;
  }

  [[nodiscard]] Size product(Size a, Size b) const {
    const auto result = element_count({a, b});
    if (!result) reject(entry_.where, "the pattern reaches beyond {}", limits::count);
    return *result;
  }

  void spend(Size offsets) {
    if (offsets > budget_)
      reject(entry_.where, "the file's patterns have more than {} offsets", limits::spatter_pattern);
    budget_ -= offsets;
  }

  void read_pattern(const Json& pattern) {
    if (pattern.is_array()) {
      for (const Json& offset : pattern) entry_.pattern.push_back(json_number(offset, "an offset"));
      return;
    }
    const std::string text = pattern.is_string() ? pattern.get<std::string>() : pattern.dump();
    const Names fields = split(text, ':');
    const std::string generator = lowercase(trimmed(fields[0]));
    if (fields.size() == 1) {
      entry_.pattern = numbers(text, "an offset");
    } else if (generator == "uniform" && (fields.size() == 3 || fields.size() == 4)) {
      uniform(fields);
    } else if (generator == "ms1" && fields.size() == 4) {
      mostly_stride_one(fields);
    } else if (generator == "laplacian" && fields.size() == 4) {
      laplacian(fields);
    } else {
      reject(entry_.where, "the pattern {} is not UNIFORM:n:s[:delta], MS1:n:positions:gaps or LAPLACIAN:d:r:n",
             quote(text));
    }
  }

  void uniform(const Names& fields) {
    const Size length = number(fields[1], "the length"), stride = number(fields[2], "the stride");
    const Size reach = product(length, stride);
    spend(length);
    for (Size j = 0; j < length; ++j) entry_.pattern.push_back(j * stride);
    if (fields.size() == 4)
      entry_.delta = lowercase(trimmed(fields[3])) == "nr" ? reach : number(fields[3], "the delta");
  }

  void mostly_stride_one(const Names& fields) {
    const Size length = number(fields[1], "the length");
    const auto positions = numbers(fields[2], "a position"), gaps = numbers(fields[3], "a gap");
    if (gaps.size() != 1 && gaps.size() != positions.size())
      reject(entry_.where, "MS1 needs one gap, or one for each position");
    spend(length);
    auto& steps = entry_.pattern;
    steps.assign(length, 1);
    // Spatter meets the positions in turn as it counts up, so it never gets past one that descends or lies outside.
    for (std::size_t k = 0; k < positions.size(); ++k) {
      if (positions[k] >= length || (k > 0 && positions[k] <= positions[k - 1])) break;
      steps[positions[k]] = gaps[gaps.size() == 1 ? 0 : k];
    }
    Size offset = -1;
    for (Size& step : steps) {
      step = offset += step;
      if (offset < 0 || offset > limits::count) reject(entry_.where, "the pattern reaches the offset {}", offset);
    }
  }

  void laplacian(const Names& fields) {
    const Size axes = number(fields[1], "the dimension", 1), radius = number(fields[2], "the order", 1);
    const Size side = number(fields[3], "the size", 1);
    spend(2 * product(axes, radius) + 1);
    std::vector<Size> arm;
    for (Size axis = 0, stride = 1; axis < axes; ++axis) {
      if (axis > 0) stride = product(stride, side);
      for (Size r = 1; r <= radius; ++r) arm.push_back(product(r, stride));
    }
    const Size centre = *std::max_element(arm.begin(), arm.end());
    for (auto step = arm.rbegin(); step != arm.rend(); ++step) entry_.pattern.push_back(centre - *step);
    entry_.pattern.push_back(centre);
    for (const Size step : arm) entry_.pattern.push_back(centre + step);
    entry_.delta = 1;
  }

  SpatterEntry& entry_;
  Size& budget_;
};

}  // namespace

std::vector<SpatterEntry> read_spatter(const Content& content) {
  const JsonFile file = parse_json(content, "");
  if (!file.root.is_array() || file.root.empty() || file.records.size() != file.root.size()) {
    reject({content.name, 1}, R"(a Spatter file is a list of entries, such as [{{"pattern": [0, 1, 2]}}])");
  }
  std::vector<SpatterEntry> entries;
  Size budget = limits::spatter_pattern;
  for (const Json& object : file.root) {
    SpatterEntry& entry = entries.emplace_back(SpatterEntry{file.records[entries.size()]});
    try {
      EntryReader(entry, budget).read(object, std::ssize(file.root));
    } catch (const BadInput& error) {
      entry.refusal = error.what();
    }
  }
  return entries;
}

}  // namespace tally::app

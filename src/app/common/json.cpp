#include "app/common/json.hpp"

#include <algorithm>
#include <istream>
#include <set>

#include "app/common/limits.hpp"
#include "app/common/text.hpp"

namespace tally::app {
namespace {

/// A first pass that builds nothing: it applies the limits, and notes the lines.
class JsonCheck final : public nlohmann::json_sax<nlohmann::json>, private std::streambuf {
 public:
  JsonCheck(const Content& content, std::string_view list_key) : reached_{content.name, 1}, list_key_(list_key) {
    const std::string_view text = content.text();
    counted_ = const_cast<char*>(text.data());
    setg(counted_, counted_, counted_ + text.size());
  }

  std::vector<Location> find_records() {
    std::istream stream(this);
    nlohmann::json::sax_parse(stream, this, nlohmann::json::input_format_t::json, /*strict=*/true,
                              /*ignore_comments=*/true);
    return std::move(records_);
  }

  bool null() override { return true; }
  bool boolean(bool) override { return true; }
  bool number_integer(number_integer_t) override { return true; }
  bool number_unsigned(number_unsigned_t) override { return true; }
  bool number_float(number_float_t, const string_t&) override { return true; }
  bool string(string_t&) override { return true; }
  bool binary(binary_t&) override { return true; }

  bool start_array(std::size_t) override {
    if (std::ssize(open_) >= limits::nesting) reject(here(), "nested more than {} deep", limits::nesting);
    open_.emplace_back();
    return true;
  }
  bool end_array() override {
    open_.pop_back();
    return true;
  }
  bool start_object(std::size_t size) override {
    if (open_.size() == (list_key_.empty() ? 1 : 2) && root_key_ == list_key_) records_.push_back(here());
    if (std::ssize(records_) > limits::json_records)
      reject(here(), "there are more than {} entries", limits::json_records);
    return start_array(size);
  }
  bool end_object() override { return end_array(); }
  bool key(string_t& name) override {
    if (!open_.back().insert(name).second) reject(here(), "the key {} is given twice", quote(name));
    if (open_.size() == 1) root_key_ = name;
    return true;
  }
  bool parse_error(std::size_t, const std::string&, const nlohmann::json::exception& error) override {
    const std::string_view message = error.what();
    reject(here(), "not valid JSON: {}", message.substr(message.find(' ') + 1, 200));
  }

 private:
  const Location& here() {
    reached_.line += std::count(counted_, gptr(), '\n');
    counted_ = gptr();
    return reached_;
  }

  Location reached_;
  char* counted_;
  std::string_view list_key_;
  std::string root_key_;
  std::vector<std::set<std::string>> open_;  ///< the keys so far of each open object or list
  std::vector<Location> records_;
};

}  // namespace

JsonFile parse_json(const Content& content, std::string_view list_key) {
  if (std::ssize(content.bytes) > limits::json_bytes) {
    reject({content.name}, "a JSON file may be at most {}", byte_text(limits::json_bytes));
  }
  std::vector<Location> records = JsonCheck(content, list_key).find_records();
  return {nlohmann::json::parse(content.text(), nullptr, /*allow_exceptions=*/true, /*ignore_comments=*/true),
          std::move(records)};
}

}  // namespace tally::app

#include "app/data/labels.hpp"

#include <algorithm>
#include <numeric>

#include "app/common/numbers.hpp"

namespace tally::app {
namespace {

/// "7", or "7.0" and "7e+00" as pandas, NumPy and R may write it. "007", "7.00" and "1E5" are text.
std::optional<Size> id_in(const std::string& label) {
  const auto id = parse_number<Size>(label);
  const std::string digits = std::to_string(id.value_or(0));
  return label == digits || label == digits + ".0" || label.find("e+") != std::string::npos ? id : std::nullopt;
}

template <class T>
std::vector<T> distinct_of(std::vector<T> all) {
  std::sort(all.begin(), all.end());
  all.erase(std::unique(all.begin(), all.end()), all.end());
  return all;
}

template <class T>
void rank_ids(const std::vector<T>& ids, Stored& stored) {
  const std::vector<T> distinct = distinct_of(ids);
  std::vector<Size> places;
  places.reserve(ids.size());
  for (const T id : ids) places.push_back(std::lower_bound(distinct.begin(), distinct.end(), id) - distinct.begin());
  Labels labels{{}, true};
  for (const T id : distinct) labels.texts.push_back(std::to_string(id));
  stored.numbers = std::move(places);
  stored.extent = std::ssize(distinct);
  stored.labels = std::make_shared<const Labels>(std::move(labels));
}

}  // namespace

void LabelIndex::add(std::string_view label) {
  auto known = places_.find(label);
  if (known == places_.end()) {
    constexpr Size overhead = 160;  // of a label's string and its node in the table
    known = places_.emplace(distinct_.emplace_back(label), std::ssize(places_)).first;
    bytes_ += std::ssize(label) + overhead;
  }
  codes_.push_back(known->second);
  bytes_ += sizeof(Size);
}

void LabelIndex::finish(Stored& stored) {
  std::vector<Size> ids;
  for (const std::string& label : distinct_) {
    const auto id = id_in(label);
    if (!id) break;
    ids.push_back(*id);
  }
  Labels labels{{}, distinct_of(ids).size() == distinct_.size()};
  std::vector<Size> order(distinct_.size()), place(order.size());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(),
            [&](Size a, Size b) { return labels.are_integers ? ids[a] < ids[b] : distinct_[a] < distinct_[b]; });
  for (const Size code : order) {
    place[code] = std::ssize(labels.texts);
    labels.texts.push_back(labels.are_integers ? std::to_string(ids[code]) : std::move(distinct_[code]));
  }
  for (Size& code : codes_) code = place[code];
  stored.numbers = std::move(codes_);
  stored.extent = std::ssize(order);
  stored.labels = std::make_shared<const Labels>(std::move(labels));
}

Stored number_ids(const StoredPtr& ids) {
  Stored stored{{}, ids->shape, ids->locate};
  stored.reading = ids->reading;
  if (const auto* large = std::get_if<std::vector<std::uint64_t>>(&ids->numbers)) {
    rank_ids(*large, stored);
  } else {
    std::vector<Size> whole(ids->size());
    stored_column(ids, Type::i64)->fill(0, std::span(whole));
    rank_ids(whole, stored);
  }
  return stored;
}

}  // namespace tally::app

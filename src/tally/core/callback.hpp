// A borrowed function. What all strategies share takes its steps this way, and is marked noinline, so that it
// is compiled once and not for every strategy, type and functor.
#pragma once

#include <utility>

namespace tally::detail {

template <class Signature>
class Callback;

template <class Result, class... Arguments>
class Callback<Result(Arguments...)> {
 public:
  /// The function must outlive the Callback.
  template <class Function>
  Callback(const Function& function) : function_(&function), call_(invoke<Function>) {}

  Result operator()(Arguments... arguments) const { return call_(function_, std::forward<Arguments>(arguments)...); }

 private:
  template <class Function>
  static Result invoke(const void* function, Arguments... arguments) {
    return (*static_cast<const Function*>(function))(std::forward<Arguments>(arguments)...);
  }

  const void* function_;
  Result (*call_)(const void*, Arguments...);
};

}  // namespace tally::detail

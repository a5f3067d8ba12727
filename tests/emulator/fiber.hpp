// A stack of its own for each emulated thread, and the switch between two of them.
#pragma once

#include <csetjmp>
#include <cstddef>

namespace emulator {

class Fiber {
 public:
  /// Stands for the stack of the host thread that switches away from it.
  Fiber() = default;
  /// `entry` starts at the first switch to this fiber, and must never return.
  explicit Fiber(void (*entry)());
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;
  ~Fiber();

  /// Suspends this fiber, which must be the running one, until another switches back to it.
  void switch_to(Fiber& next);

 private:
  static void start();
  static void arrive();
  [[noreturn]] void resume();

  void (*entry_)() = nullptr;
  void* mapping_ = nullptr;
  const void* stack_ = nullptr;
  std::size_t stack_bytes_ = 0;
  bool started_ = true;
  std::jmp_buf registers_{};
};

}  // namespace emulator

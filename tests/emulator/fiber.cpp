// A fiber starts through makecontext, and from then on switches by long jumps: swapcontext makes a system call at
// every switch, and a kernel switches millions of times. The compiler's own jumps also bypass the checks of glibc and
// AddressSanitizer, which take a jump to another stack for an error.
#undef _FORTIFY_SOURCE

#include "fiber.hpp"

#include <sys/mman.h>
#include <ucontext.h>

#include <cstdlib>
#include <new>

#if defined(__clang__) && !defined(__x86_64__)  // Clang lacks the built-in jumps there
#define TALLY_SAVE(registers) _setjmp(registers)
#define TALLY_JUMP(registers) _longjmp(registers, 1)
#else
#define TALLY_SAVE(registers) __builtin_setjmp(reinterpret_cast<void**>(registers))
#define TALLY_JUMP(registers) __builtin_longjmp(reinterpret_cast<void**>(registers), 1)
#endif

// These are null unless the program is linked with AddressSanitizer.
extern "C" {
[[gnu::weak]] void __sanitizer_start_switch_fiber(void** fake_stack, const void* bottom, std::size_t size);
[[gnu::weak]] void __sanitizer_finish_switch_fiber(void* fake_stack, const void** old_bottom, std::size_t* old_size);
[[gnu::weak]] void __asan_unpoison_memory_region(const volatile void* address, std::size_t size);
/// Detecting a use after return would take megabytes for each fiber.
const char* __asan_default_options() { return "detect_stack_use_after_return=0"; }
}

namespace emulator {
namespace {

constexpr std::size_t stack_bytes = 256 << 10;  // an unoptimised, sanitized kernel has frames of tens of KiB
constexpr std::size_t guard_bytes = 64 << 10;   // whole pages on any host
Fiber *leaving, *entering;

}  // namespace

Fiber::Fiber(void (*entry)()) : entry_(entry), stack_bytes_(stack_bytes), started_(false) {
  mapping_ = mmap(nullptr, guard_bytes + stack_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping_ == MAP_FAILED || mprotect(mapping_, guard_bytes, PROT_NONE) != 0) throw std::bad_alloc();
  stack_ = static_cast<char*>(mapping_) + guard_bytes;
}

Fiber::~Fiber() {
  if (mapping_ == nullptr) return;
  if (__asan_unpoison_memory_region) __asan_unpoison_memory_region(stack_, stack_bytes_);
  munmap(mapping_, guard_bytes + stack_bytes);
}

[[gnu::noinline, gnu::no_sanitize_address]] void Fiber::switch_to(Fiber& next) {
  leaving = this;
  entering = &next;
  if (__sanitizer_start_switch_fiber) __sanitizer_start_switch_fiber(nullptr, next.stack_, next.stack_bytes_);
  if (TALLY_SAVE(registers_) == 0) next.resume();
  arrive();
}

[[gnu::noinline, gnu::no_sanitize_address]] void Fiber::resume() {
  if (started_) TALLY_JUMP(registers_);
  started_ = true;
  ucontext_t context;
  getcontext(&context);
  context.uc_stack.ss_sp = const_cast<void*>(stack_);
  context.uc_stack.ss_size = stack_bytes_;
  context.uc_link = nullptr;
  makecontext(&context, start, 0);
  setcontext(&context);
  std::abort();
}

void Fiber::start() {
  arrive();
  entering->entry_();
}

/// This is also how the host thread's fiber learns where its stack lies.
void Fiber::arrive() {
  if (!__sanitizer_finish_switch_fiber) return;
  __sanitizer_finish_switch_fiber(nullptr, &leaving->stack_, &leaving->stack_bytes_);
}

}  // namespace emulator

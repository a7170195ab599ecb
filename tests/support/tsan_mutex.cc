// Tells ThreadSanitizer of Abseil's locks, and is linked only under it.
//
// Debian's Abseil is not built with the sanitizer, which would therefore take all that a lock guards for a
// race. These definitions come before the library's, for gRPC too, and call them. A call that is missing here
// shows as a false report.
#include <absl/synchronization/mutex.h>
#include <absl/synchronization/notification.h>
#include <dlfcn.h>
#include <sanitizer/tsan_interface.h>

extern "C" void __tsan_ignore_thread_begin();
extern "C" void __tsan_ignore_thread_end();

// Inside one process, gRPC may hand a request's bytes to the server through a queue that has no lock.
extern "C" const char* __tsan_default_suppressions() { return "race:SerializationTraits*::Deserialize"; }

namespace {

// Releases `given`, and at its end acquires `taken`; either may be null. In between the library may test
// other threads' conditions, under the lock.
class Handover {
 public:
  Handover(const void* given, const void* taken) : taken_(taken) {
    if (given != nullptr) __tsan_release(const_cast<void*>(given));
    __tsan_ignore_thread_begin();
  }

  ~Handover() {
    __tsan_ignore_thread_end();
    if (taken_ != nullptr) __tsan_acquire(const_cast<void*>(taken_));
  }

 private:
  const void* taken_;
};

// The library's function of the same name as the caller.
[[gnu::noinline]] void* Original() {
  Dl_info caller{};
  dladdr(__builtin_return_address(0), &caller);
  return dlsym(RTLD_NEXT, caller.dli_sname);
}

template <typename Result, typename... Arguments>
Result Call(void* function, Arguments... arguments) {
  return reinterpret_cast<Result (*)(Arguments...)>(function)(arguments...);
}

}  // namespace

#define KG_FORWARD(Result, given, taken, ...) \
  static void* const original = Original();   \
  const Handover handover(given, taken);      \
  return Call<Result>(original, __VA_ARGS__)

namespace absl {

void Mutex::Lock() { KG_FORWARD(void, nullptr, this, this); }
bool Mutex::TryLock() { KG_FORWARD(bool, nullptr, this, this); }
void Mutex::Unlock() { KG_FORWARD(void, this, nullptr, this); }
void Mutex::ReaderLock() { KG_FORWARD(void, nullptr, this, this); }
void Mutex::ReaderUnlock() { KG_FORWARD(void, this, nullptr, this); }
void Mutex::LockWhen(const Condition& cond) { KG_FORWARD(void, nullptr, this, this, &cond); }
void Mutex::Await(const Condition& cond) { KG_FORWARD(void, this, this, this, &cond); }

bool Mutex::AwaitWithTimeout(const Condition& cond, Duration timeout) {
  KG_FORWARD(bool, this, this, this, &cond, timeout);
}

bool Mutex::AwaitWithDeadline(const Condition& cond, Time deadline) {
  KG_FORWARD(bool, this, this, this, &cond, deadline);
}

void ReleasableMutexLock::Release() { KG_FORWARD(void, mu_, nullptr, this); }

void CondVar::Wait(Mutex* mu) { KG_FORWARD(void, mu, mu, this, mu); }
bool CondVar::WaitWithTimeout(Mutex* mu, Duration timeout) { KG_FORWARD(bool, mu, mu, this, mu, timeout); }
bool CondVar::WaitWithDeadline(Mutex* mu, Time deadline) { KG_FORWARD(bool, mu, mu, this, mu, deadline); }

// On the flag, which HasBeenNotified() reads inline.
void Notification::Notify() { KG_FORWARD(void, &notified_yet_, nullptr, this); }
void Notification::WaitForNotification() const { KG_FORWARD(void, nullptr, &notified_yet_, this); }

bool Notification::WaitForNotificationWithTimeout(Duration timeout) const {
  KG_FORWARD(bool, nullptr, &notified_yet_, this, timeout);
}

}  // namespace absl

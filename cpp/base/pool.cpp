#include "base/pool.hpp"

#include <algorithm>
#include <cstdlib>
#include <system_error>
#include <utility>

namespace certboost {
namespace {

constexpr size_t kMostThreads = 256;
constexpr double kWorthSharing = 8000;
constexpr auto kBetweenPolls = std::chrono::milliseconds(50);
constexpr auto kBeforeSleeping = std::chrono::microseconds(200);
constexpr int kSpinsBetweenYields = 64;

std::atomic<bool> sharing_everything = false;

void relax() {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    asm volatile("yield");
#endif
}

// A thread's first exception allocates, and the C library aborts if that fails. So each thread has
// that done at its start, unless memory is short already.
bool prepare_to_throw() {
    void* volatile room = std::malloc(size_t{1} << 16);
    if (!room) return false;
    std::free(room);
    [[maybe_unused]] const volatile int n_thrown = std::uncaught_exceptions();
    return true;
}

}  // namespace

// Waking a thread takes longer than many jobs do. Yielding keeps the spinning from holding up
// other threads where there are more of them than cores.
template <class Condition>
void Pool::Gate::wait_until(Condition holds) {
    for (const auto end = Clock::now() + kBeforeSleeping; Clock::now() < end;) {
        for (int spin = 0; spin < kSpinsBetweenYields; ++spin) {
            if (holds()) return;
            relax();
        }
        std::this_thread::yield();
    }
    std::unique_lock lock(mutex_);
    ++n_asleep_;
    changed_.wait(lock, holds);
    --n_asleep_;
}

void Pool::Gate::wake() {
    if (n_asleep_ == 0) return;
    std::lock_guard lock(mutex_);
    changed_.notify_all();
}

Pool::Pool(size_t n_threads, std::function<void()> poll)
    : shares_(std::clamp<size_t>(n_threads, 1, kMostThreads)),
      poll_(std::move(poll)),
      next_poll_(Clock::now() + kBetweenPolls) {}

Pool::~Pool() {
    closing_ = true;
    ++n_jobs_;
    posted_.wake();
    for (std::thread& thread : threads_) thread.join();
}

void Pool::share_everything(bool everything) { sharing_everything = everything; }

bool Pool::shares(double work) const {
    return size() > 1 && (work >= kWorthSharing || sharing_everything);
}

void Pool::poll() {
    if (!poll_ || Clock::now() < next_poll_) return;
    poll_();
    next_poll_ = Clock::now() + kBetweenPolls;
}

void Pool::share(size_t n_parts, const Job& job) {
    if (n_jobs_ == 0) start_threads();
    job_ = &job;
    n_unfinished_ = n_parts;
    for (size_t thread = 0; thread < size(); ++thread) {
        const uint64_t end = part_start(n_parts, size(), thread + 1);
        shares_[thread].parts = end << 32 | part_start(n_parts, size(), thread);
    }
    ++n_jobs_;
    posted_.wake();
    take_parts(0);
    finished_.wait_until([&] { return n_unfinished_ == 0; });
    if (failed_) {
        failed_ = false;
        std::rethrow_exception(std::exchange(failure_, nullptr));
    }
}

void Pool::start_threads() {
    try {
        while (threads_.size() + 1 < size()) {
            threads_.emplace_back(&Pool::serve, this, threads_.size() + 1);
        }
    } catch (const std::system_error&) {
        // The system has no more threads to give. Those that started take all the parts.
    }
}

void Pool::serve(size_t thread) {
    if (!prepare_to_throw()) return;
    for (uint64_t seen = 0; !closing_;) {
        posted_.wait_until([&] { return n_jobs_ != seen; });
        seen = n_jobs_;
        take_parts(thread);
    }
}

// A thread takes its own parts from the front and others' from the back, so that from job to job
// most parts stay with the core that has their data.
void Pool::take_parts(size_t thread) {
    size_t n_done = 0;
    for (size_t offset = 0; offset < size(); ++offset) {
        auto& parts = shares_[(thread + offset) % size()].parts;
        for (uint64_t left = parts; static_cast<uint32_t>(left) < left >> 32;) {
            const uint64_t rest = offset == 0 ? left + 1 : left - (uint64_t{1} << 32);
            if (!parts.compare_exchange_weak(left, rest)) continue;
            run_part(offset == 0 ? static_cast<uint32_t>(left) : rest >> 32, thread);
            ++n_done;
            left = rest;
        }
    }
    if (n_done > 0 && (n_unfinished_ -= n_done) == 0) finished_.wake();
}

void Pool::run_part(size_t part, size_t thread) {
    if (failed_) return;
    try {
        (*job_)(part, thread);
        if (thread == 0) poll();
    } catch (...) {
        if (!failed_.exchange(true)) failure_ = std::current_exception();
    }
}

}  // namespace certboost

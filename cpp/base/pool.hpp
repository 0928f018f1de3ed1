// Runs the parts of a job side by side.
//
// A pool lives for one call from Python, so no thread is left to miss after a fork. Its threads
// start when they are first needed. The caller takes parts too, and takes over those that nobody
// has begun, so it never waits for a thread that the system has not scheduled.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace certboost {

class Pool {
public:
    // `poll` is called on the caller's thread about 20 times a second, and throws to stop the work.
    explicit Pool(size_t n_threads, std::function<void()> poll = {});
    ~Pool();

    [[nodiscard]] size_t size() const { return shares_.size(); }

    // Whether this many simple operations, of about a nanosecond each, are worth sharing.
    [[nodiscard]] bool shares(double work) const;

    // Calls `task(part, thread)` once for each part, with `thread < size()`. Each thread begins
    // with its own even share of the parts. The first exception cancels the rest, and is thrown
    // here.
    template <class Task>
    void run(size_t n_parts, double work, const Task& task) {
        if (n_parts > 1 && shares(work)) return share(n_parts, std::cref(task));
        for (size_t part = 0; part < n_parts; ++part) {
            task(part, size_t{0});
            if (work >= kWorthPolling) poll();
        }
    }

    // Calls `poll` if it is due. Only for the thread that made the pool.
    void poll();

    // Lets tests share the smallest jobs.
    static void share_everything(bool everything);

private:
    using Clock = std::chrono::steady_clock;
    using Job = std::function<void(size_t, size_t)>;
    static constexpr double kWorthPolling = 1e6;

    // A thread's next part in the low half, and the end of its parts in the high half.
    struct alignas(64) Share {
        std::atomic<uint64_t> parts = 0;
    };

    // Where threads wait for a condition: they spin briefly, and then sleep.
    class alignas(64) Gate {
    public:
        template <class Condition>
        void wait_until(Condition holds);
        void wake();

    private:
        std::atomic<int> n_asleep_ = 0;
        std::mutex mutex_;
        std::condition_variable changed_;
    };

    void share(size_t n_parts, const Job& job);
    void start_threads();
    void serve(size_t thread);
    void take_parts(size_t thread);
    void run_part(size_t part, size_t thread);

    std::vector<Share> shares_;
    std::vector<std::thread> threads_;
    std::function<void()> poll_;
    Clock::time_point next_poll_;
    std::exception_ptr failure_;
    alignas(64) std::atomic<uint64_t> n_jobs_ = 0;
    const Job* job_ = nullptr;
    std::atomic<bool> closing_ = false, failed_ = false;
    alignas(64) std::atomic<size_t> n_unfinished_ = 0;
    Gate posted_, finished_;
};

// Where part `part` begins, if `length` items are cut into `n_parts` even parts.
inline size_t part_start(size_t length, size_t n_parts, size_t part) {
    return length * part / n_parts;
}

}  // namespace certboost

// The names and containers that all stages of training share.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <variant>
#include <vector>

// Precedes a loop over kLanes, to keep it whole until the compiler has made one vector step of it.
#if defined(__clang__)
#define CERTBOOST_LANES _Pragma("clang loop vectorize(enable) unroll(disable)")
#else
#define CERTBOOST_LANES _Pragma("GCC ivdep") _Pragma("GCC unroll 1")
#endif

namespace certboost::training {

// Rows are numbered class by class. The top bit is left free for a mark.
using Row = uint32_t;
constexpr size_t kMostRows = (size_t{1} << 31) - 1;

// A value's place among its feature's slots: 0 if it is missing, else 1 + its bin or level.
using Code = uint16_t;
constexpr Code kMissing = 0;
constexpr size_t kMostSlots = 65535;

// A sum of weights, in whole units.
using Amount = int64_t;

// How many numbers are worked on side by side.
constexpr size_t kLanes = 8;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

struct Range {
    uint32_t begin = 0, end = 0;

    [[nodiscard]] uint32_t size() const { return end - begin; }
};

// Aligns to a cache line, and leaves new numbers unwritten so that unused pages cost nothing.
template <class T>
struct BufferAllocator {
    using value_type = T;
    static constexpr std::align_val_t kAlignment{64};

    BufferAllocator() = default;
    template <class Other>
    BufferAllocator(const BufferAllocator<Other>&) {}
    bool operator==(const BufferAllocator&) const = default;

    T* allocate(size_t n) { return static_cast<T*>(::operator new(n * sizeof(T), kAlignment)); }
    void deallocate(T* memory, size_t) { ::operator delete(memory, kAlignment); }
    void construct(T* place) { ::new (place) T; }
    void construct(T* place, const T& value) { ::new (place) T(value); }
};

template <class T>
using Buffer = std::vector<T, BufferAllocator<T>>;

// Codes in one byte each where they fit.
using Codes = std::variant<Buffer<uint8_t>, Buffer<uint16_t>>;

inline Codes make_codes(size_t length, size_t n_slots) {
    if (n_slots <= 256) return Buffer<uint8_t>(length);
    return Buffer<uint16_t>(length);
}

inline size_t divide_up(size_t number, size_t divisor) { return (number + divisor - 1) / divisor; }

}  // namespace certboost::training

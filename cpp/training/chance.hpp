// Random draws that are functions of a key, so that none depends on the order of the work.
#pragma once

#include <cmath>

#include "training/types.hpp"

namespace certboost::training {

class Chance {
public:
    Chance() = default;
    explicit Chance(uint64_t key) : key_(key) {}

    // Another source for each number, by the mixing function of SplitMix64.
    [[nodiscard]] Chance operator[](uint64_t number) const {
        uint64_t mixed = key_ + (number + 1) * 0x9e3779b97f4a7c15;
        mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
        mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
        return Chance(mixed ^ mixed >> 31);
    }

    [[nodiscard]] uint32_t below(uint32_t end) const { return (key_ >> 32) * end >> 32; }

    // The last bin to go left, if a feature's rows reach from the bin `lowest` to `highest`.
    [[nodiscard]] Code cut(uint32_t feature, Code lowest, Code highest) const {
        return lowest + (*this)[feature].below(highest - lowest);
    }

    // 32 random bits for each row, in arithmetic that works in vectors.
    [[nodiscard]] uint32_t bits_of(Row row) const {
        uint32_t mixed = (row + static_cast<uint32_t>(key_)) * 0x9e3779b1;
        mixed = (mixed ^ mixed >> 16 ^ static_cast<uint32_t>(key_ >> 32)) * 0x85ebca6b;
        mixed = (mixed ^ mixed >> 13) * 0xc2b2ae35;
        return mixed ^ mixed >> 16;
    }

    // Marks this share of the places, rounded up. All sets of that size are equally likely.
    void mark(double share, std::vector<uint8_t>& marks) const {
        auto n_wanted = static_cast<uint32_t>(std::ceil(share * marks.size() * (1 - 1e-12)));
        for (size_t at = 0; at < marks.size(); ++at)
            n_wanted -= marks[at] = (*this)[at].below(marks.size() - at) < n_wanted;
    }

private:
    uint64_t key_ = 0;
};

// What a node's source of chance is used for. Its children's sources are its numbers 0 and 1.
enum Draw : uint64_t { kRowDraw = 2, kFeatureDraw, kCutDraw };

}  // namespace certboost::training

// Where each feature's slots lie in a plane of a histogram.
//
// Features of about one size form a group, in which a cache line holds one slot of each. A running
// sum over the lines then serves all of them at once, in one vector.
#pragma once

#include <array>
#include <span>

#include "training/bins.hpp"

namespace certboost::training {

// One bit for each lane of a group.
using LaneSet = uint8_t;
constexpr LaneSet kAllLanes = 0xff;

struct Group {
    size_t start = 0, n_lines = 0;

    // The slots in a line: kLanes, or 1 for a large feature that stands alone.
    size_t stride = kLanes;
    size_t n_features = 0;
    std::array<uint32_t, kLanes> features{};

    template <class Test>
    [[nodiscard]] LaneSet lanes_where(Test holds_for_feature) const {
        LaneSet lanes = 0;
        for (size_t lane = 0; lane < n_features; ++lane)
            lanes |= bool(holds_for_feature(features[lane])) << lane;
        return lanes;
    }

    [[nodiscard]] size_t end() const {
        return start + divide_up(n_lines * stride, kLanes) * kLanes;
    }
};

struct Place {
    size_t start;
    uint32_t stride, n_slots;

    [[nodiscard]] size_t operator[](size_t code) const { return start + code * stride; }
};

class Slots {
public:
    explicit Slots(size_t n_features) : places_(n_features) {}

    // Adds groups of up to `width` of these features. One with more than `most_slots` stands alone.
    void arrange(std::span<const Bins> bins, std::vector<uint32_t> features, size_t width,
                 size_t most_slots);

    [[nodiscard]] size_t size() const { return groups_.empty() ? 0 : groups_.back().end(); }
    [[nodiscard]] const std::vector<Group>& groups() const { return groups_; }
    [[nodiscard]] const std::vector<Place>& places() const { return places_; }

private:
    std::vector<Group> groups_;
    std::vector<Place> places_;
};

}  // namespace certboost::training

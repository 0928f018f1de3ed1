#include "training/slots.hpp"

#include <algorithm>

namespace certboost::training {

void Slots::arrange(std::span<const Bins> bins, std::vector<uint32_t> features, size_t width,
                    size_t most_slots) {
    std::ranges::stable_sort(features, std::greater{},
                             [&](uint32_t at) { return bins[at].n_slots(); });
    for (std::span<const uint32_t> rest = features; !rest.empty();) {
        Group group{.start = size(), .n_lines = bins[rest.front()].n_slots()};
        const bool alone = group.n_lines > most_slots;
        group.stride = alone ? 1 : kLanes;
        group.n_features = alone ? 1 : divide_up(rest.size(), divide_up(rest.size(), width));
        for (size_t lane = 0; lane < group.n_features; ++lane) {
            group.features[lane] = rest[lane];
            places_[rest[lane]] = {group.start + lane, static_cast<uint32_t>(group.stride),
                                   static_cast<uint32_t>(bins[rest[lane]].n_slots())};
        }
        rest = rest.subspan(group.n_features);
        groups_.push_back(group);
    }
}

}  // namespace certboost::training

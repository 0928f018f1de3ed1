// A sum of stumps is a constant plus one step function for each feature and output. A step then
// costs one comparison and one addition, in vectors over a block's rows.
#pragma once

#include "prediction/block.hpp"

namespace certboost::prediction {

class Steps {
public:
    [[nodiscard]] static bool takes(const Trees& trees, NodeIndex root);

    Steps(const Trees& trees, std::span<const NodeIndex> roots);

    // Adds to `sums`, shape (n_outputs, kBlockRows).
    void add(const Block& block, std::span<double> sums) const;

private:
    struct Step {
        double threshold, rise;
    };
    struct Function {
        uint32_t output;
        Slot slot;
        std::vector<Step> steps;
        double missing_rise = 0;
        std::vector<double> level_rises;
    };

    static void add_steps(const Function& function, const double* values, double* sums);
    static void add_levels(const Function& function, const double* values, double* sums);

    std::vector<double> constants_;
    std::vector<Function> functions_;
};

}  // namespace certboost::prediction

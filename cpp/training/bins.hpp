// Where a feature is cut, and which of its slots a value falls into.
#pragma once

#include <span>

#include "training/matrix.hpp"

namespace certboost::training {

// A feature has `n_levels` levels, or else ascending `cuts`. A value equal to a cut lies below it.
struct Bins {
    std::vector<double> cuts;
    uint32_t n_levels = 0;

    [[nodiscard]] size_t n_slots() const { return 1 + (n_levels ? n_levels : cuts.size() + 1); }
    [[nodiscard]] Code code_of(double value) const;

    // The largest value whose code is at most `code`.
    [[nodiscard]] double upper_edge(Code code) const;
};

void check_bins(std::span<const Bins> bins);

// With a `bin_size`, bins hold about that many rows or as few more as `max_bins` allows, and the
// usual value is alone in its bin. Without, each value has its own bin if `max_bins` allows, or
// else bins are about equally full.
struct Fineness {
    size_t max_bins = 0, bin_size = 0;
};

// Cuts a sorted column midway between neighbouring values.
std::vector<double> find_cuts(const Entries& sorted, size_t n_rows, Fineness fineness);

// A threshold t with below <= t < above, also for neighbouring floats and huge ones.
double midpoint(double below, double above);

void encode_sorted(const Bins& bins, std::span<const double> values, Code* codes);

// Finds the codes of values in any order. It counts the cuts before each cell of an even grid, and
// then searches only within a value's cell. A larger number never falls into a lower cell, so
// rounding cannot give a wrong bin.
class Encoder {
public:
    Encoder(const Bins& bins, size_t n_values);
    void encode(std::span<const double> values, Code* codes) const;

private:
    [[nodiscard]] size_t cell_of(double value) const;

    const Bins* bins_;
    std::vector<Code> cuts_before_;
    double origin_ = 0, scale_ = 0, last_cell_;
};

}  // namespace certboost::training

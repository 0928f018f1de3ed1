#include "prediction/questions.hpp"

#include <unordered_map>

#include "base/instructions.hpp"

namespace certboost::prediction {

namespace {

// With more bars, a search for each row costs less than a comparison of all rows with each.
constexpr size_t kFewBars = 24;

struct Hash {
    size_t operator()(const Question& question) const {
        return std::bit_cast<uint64_t>(question.bar + 0.0) + question.slot * 0x9E3779B97F4A7C15;
    }
};

void insert_if(const double* values, size_t first_row, RowSet& set, auto holds) {
    RowSet found{};
#pragma GCC unroll 16
    for (size_t row = 0; row < kBlockRows; row += kSetWords) {
#pragma GCC unroll 1  // Unrolled too soon, it would not become a vector.
        for (size_t w = 0; w < kSetWords; ++w)
            found.words[w] |= holds(values[row + w]) ? RowSet::bit_of(row) : 0;
    }
    set.assign([&](size_t w) { return set[w] | found[w] << first_row / 64; });
}

// How many bars lie below each value. None lies below a missing one.
std::array<uint32_t, kBlockRows> ranks(const double* values, std::span<const double> bars) {
    constexpr size_t kLanes = 8;  // This many searches run side by side, in registers.
    std::array<uint32_t, kBlockRows> found;
    for (size_t first = 0; first < kBlockRows; first += kLanes) {
        const double* x = values + first;
        std::array<size_t, kLanes> low{};
        for (size_t n = bars.size(); n > 1; n -= n / 2) {
            for (size_t lane = 0; lane < kLanes; ++lane) {
                const size_t middle = low[lane] + n / 2;
                low[lane] = x[lane] > bars[middle] ? middle : low[lane];
            }
        }
        for (size_t lane = 0; lane < kLanes; ++lane)
            found[first + lane] = uint32_t(low[lane]) + (x[lane] > bars[low[lane]]);
    }
    return found;
}

}  // namespace

Questions::Questions(std::span<const Question> asked, std::vector<uint32_t>& numbers) {
    std::unordered_map<Question, uint32_t, Hash> number_of;
    std::vector<const uint32_t*> places;
    for (const Question& question : asked) places.push_back(&number_of[question]);
    std::vector<Question> distinct;
    for (const auto& [question, number] : number_of) distinct.push_back(question);
    std::ranges::sort(distinct);
    for (const Question& question : distinct) {
        const auto [slot, on_levels, bar, missing_right] = question;
        if (!n_answers_ || subjects_.back().slot != slot ||
            subjects_.back().on_levels != on_levels) {
            subjects_.push_back({slot, on_levels, n_answers_, {}, {}});
            n_answers_ += 2;
        }
        subjects_.back().bars.push_back(bar);
        subjects_.back().missing_right.push_back(missing_right ? UINT64_MAX : 0);
        number_of[question] = n_answers_++ - 1;
    }
    for (const uint32_t* place : places) numbers.push_back(*place);
}

bool Questions::Subject::has_few_bars() const { return bars.size() <= kFewBars; }

void Questions::Subject::compare(const double* values, size_t first_row, RowSet* answers) const {
    for (const double bar : bars) {
        if (on_levels) {
            insert_if(values, first_row, *++answers, [bar](double x) { return x == bar; });
        } else {
            insert_if(values, first_row, *++answers, [bar](double x) { return x > bar; });
        }
    }
}

// A number goes only into the set of the highest bar below it, and `finish` hands it down.
void Questions::Subject::search(const double* values, size_t first_row, RowSet* answers) const {
    auto found = ranks(values, bars);
    for (size_t row = 0; on_levels && row < kBlockRows; ++row) {
        const bool is_listed = bars[std::min<size_t>(found[row], bars.size() - 1)] == values[row];
        found[row] = (found[row] + 1) * is_listed;
    }
    for (size_t row = 0; row < kBlockRows; row += kSetWords) {
        const uint64_t bit = RowSet::bit_of(first_row + row);
        for (size_t w = 0; w < kSetWords; ++w) answers[found[row + w]].words[w] |= bit;
    }
}

void Questions::read(const Block& block, size_t first, std::vector<RowSet>& answers) const {
    if (!first) answers.assign(n_answers_, {});
    dispatch([&](auto) {
        for (const Subject& subject : subjects_) {
            const double* values = block.column(subject.slot);
            RowSet* own = &answers[subject.first];
            subject.has_few_bars() ? subject.compare(values, first, own)
                                   : subject.search(values, first, own);
            insert_if(values, first, own[subject.bars.size() + 1], [](double x) { return x != x; });
        }
    });
}

void Questions::finish(std::span<RowSet> answers) const {
    dispatch([&](auto) {
        for (const Subject& subject : subjects_) {
            if (subject.on_levels) continue;
            RowSet* own = &answers[subject.first + 1];
            const RowSet& missing = own[subject.bars.size()];
            RowSet above{};
            for (size_t at = subject.bars.size(); at--;) {
                const uint64_t right = subject.missing_right[at];
                above.assign([&](size_t w) { return above[w] | own[at][w]; });
                own[at].assign([&](size_t w) { return above[w] | (missing[w] & right); });
            }
        }
    });
}

}  // namespace certboost::prediction

// Vector instructions are chosen at run time, so that one build runs on any processor.
//
// A hot loop is written once, and `dispatch` compiles it for each instruction set:
//
//     dispatch([&](auto set) { add_rows<set()>(rows, sums); });
//
// All that the lambda calls in its own file is inlined into each copy. So keep it to the hot loop,
// and call it inside a thread's job, not around it. Every copy must give the same bits.
#pragma once

#include <type_traits>

namespace certboost {

// In ascending order: a processor that has one has those before it.
enum class InstructionSet { portable, avx2, avx512 };

[[nodiscard]] InstructionSet best_instruction_set();
[[nodiscard]] InstructionSet instruction_set_in_use();

// Lets tests run every copy on one machine.
void use_instruction_set(InstructionSet set);

template <InstructionSet set>
using Compiled = std::integral_constant<InstructionSet, set>;

template <class Work>
[[gnu::flatten]] auto run_portable(Work& work) {
    return work(Compiled<InstructionSet::portable>{});
}

#if defined(__x86_64__)

#define CERTBOOST_AVX2 gnu::target("avx2,bmi,bmi2,popcnt")
#define CERTBOOST_AVX512 gnu::target("avx512f,avx512bw,avx512dq,avx512vl,bmi,bmi2,popcnt")

template <class Work>
[[CERTBOOST_AVX2, gnu::flatten]] auto run_avx2(Work& work) {
    return work(Compiled<InstructionSet::avx2>{});
}

template <class Work>
[[CERTBOOST_AVX512, gnu::flatten]] auto run_avx512(Work& work) {
    return work(Compiled<InstructionSet::avx512>{});
}

#endif

template <class Work>
auto dispatch(Work work) {
#if defined(__x86_64__)
    if (instruction_set_in_use() == InstructionSet::avx512) return run_avx512(work);
    if (instruction_set_in_use() == InstructionSet::avx2) return run_avx2(work);
#endif
    return run_portable(work);
}

}  // namespace certboost

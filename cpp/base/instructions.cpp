#include "base/instructions.hpp"

#include <atomic>

#include "base/require.hpp"

namespace certboost {

InstructionSet best_instruction_set() {
#if defined(__x86_64__)
    __builtin_cpu_init();
    const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
                      __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("popcnt");
    const bool avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
    if (avx2) return avx512 ? InstructionSet::avx512 : InstructionSet::avx2;
#endif
    return InstructionSet::portable;
}

namespace {
std::atomic<InstructionSet> in_use = best_instruction_set();
}

InstructionSet instruction_set_in_use() { return in_use.load(std::memory_order_relaxed); }

void use_instruction_set(InstructionSet set) {
    require(set <= best_instruction_set(), "this processor lacks that instruction set");
    in_use = set;
}

}  // namespace certboost

// The module `certboost._core`. Its interface is described in src/certboost/_core.pyi.
#include <nanobind/nanobind.h>

#include "base/instructions.hpp"

namespace certboost {
void bind_cart(nanobind::module_& module);
void bind_prediction(nanobind::module_& module);
void bind_training(nanobind::module_& module);
}  // namespace certboost

NB_MODULE(_core, module) {
    using namespace certboost;
    // Objects that daemon threads still hold at exit are no leak.
    nanobind::set_leak_warnings(false);

    nanobind::enum_<InstructionSet>(module, "InstructionSet")
        .value("portable", InstructionSet::portable)
        .value("avx2", InstructionSet::avx2)
        .value("avx512", InstructionSet::avx512);
    module.def("best_instruction_set", best_instruction_set);
    module.def("use_instruction_set", use_instruction_set);

    bind_cart(module);
    bind_prediction(module);
    bind_training(module);
}

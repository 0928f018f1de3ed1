#include "bindings/arrays.hpp"

namespace certboost {

void bind_training(nb::module_&) {}

}  // namespace certboost

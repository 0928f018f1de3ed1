#include "bindings/arrays.hpp"

namespace certboost {

void bind_prediction(nb::module_&) {}

}  // namespace certboost

#pragma once

#include <stdexcept>

namespace certboost {

// Checks an argument where it enters the core. Python sees a ValueError that names what was needed.
inline void require(bool holds, const char* need) {
    if (!holds) throw std::invalid_argument(need);
}

}  // namespace certboost

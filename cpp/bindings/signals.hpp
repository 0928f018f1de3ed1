#pragma once

#include <nanobind/nanobind.h>

namespace certboost {

// For work that runs without the GIL: throws what Python's handler raises, as for Ctrl-C.
inline void check_signals() {
    const nanobind::gil_scoped_acquire gil;
    if (PyErr_CheckSignals()) throw nanobind::python_error();
}

}  // namespace certboost

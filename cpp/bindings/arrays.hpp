// NumPy arrays as spans on the way in, and vectors as NumPy arrays on the way out.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <memory>
#include <span>
#include <vector>

namespace certboost {

namespace nb = nanobind;

// An argument of another type or order is copied to fit. `Out` is written to, so it must be bound
// with `noconvert`.
template <class T, size_t n_axes = 1>
using In = nb::ndarray<const T, nb::ndim<n_axes>, nb::c_contig, nb::device::cpu>;
template <class T, size_t n_axes = 1>
using Out = nb::ndarray<T, nb::ndim<n_axes>, nb::c_contig, nb::device::cpu>;

template <class... Traits>
auto span_of(const nb::ndarray<Traits...>& array) {
    return std::span(array.data(), array.size());
}

// NumPy takes over the vector's memory.
template <class T>
nb::ndarray<nb::numpy, T> to_numpy(std::vector<T> values, std::initializer_list<size_t> shape) {
    auto owned = std::make_unique<std::vector<T>>(std::move(values));
    nb::capsule owner(owned.get(),
                      [](void* p) noexcept { delete static_cast<std::vector<T>*>(p); });
    return {owned.release()->data(), shape, owner};
}

template <class T>
nb::ndarray<nb::numpy, T> to_numpy(std::vector<T> values) {
    const size_t size = values.size();
    return to_numpy(std::move(values), {size});
}

}  // namespace certboost

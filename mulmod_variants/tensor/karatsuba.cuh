// The field of tensor.cuh with Karatsuba's product.
#pragma once
#include "mulmod_variants/common/karatsuba.cuh"
#include "mulmod_variants/tensor/tensor.cuh"

namespace ecc {

template <class Modulus>
using TensorKaratsuba = Tensor<Modulus, KaratsubaProduct>;

}  // namespace ecc

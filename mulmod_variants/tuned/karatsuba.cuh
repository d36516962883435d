// The field of spare_bits.cuh with Karatsuba's product.
#pragma once
#include "mulmod_variants/common/karatsuba.cuh"
#include "mulmod_variants/tuned/spare_bits.cuh"

namespace ecc {

template <class Modulus>
using TunedKaratsuba = TunedSpareBits<Modulus, KaratsubaProduct>;

}  // namespace ecc

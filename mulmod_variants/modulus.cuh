// What a kernel learns about its odd modulus p at run time. The harness fills one of these in
// constant memory, in this order (eccbench/build/constants.py). R is 2^(32 N).
#pragma once
#include "mulmod_variants/words.cuh"

namespace ecc {

template <int N>
struct ModulusConstants {
  Words<N> p;
  Words<N> r;          // R mod p
  Words<N> r_squared;  // R^2 mod p
  u32 minus_inverse;   // -1 / p mod 2^32
};

}  // namespace ecc

// The constants that constants.py derives from a BN curve. An element of Fq2 is its real and
// imaginary parts in the field's own form.
#pragma once
#include "mulmod_variants/words.cuh"

// Entry k is w^(k (p - 1)).
__constant__ ecc::Words<ECC_BN_LIMBS> FROBENIUS[6][2];
// The entries are the twist's b and 3 b.
__constant__ ecc::Words<ECC_BN_LIMBS> TWIST_COEFFICIENT[2][2];
__constant__ ecc::Words<ECC_BN_LIMBS> TWIST_GENERATOR[2][2];
// These are the signed digits of |6 u + 2| and of |u|, from the top digit, which is 1. Each digit
// is odd or zero.
__constant__ int LOOP_DIGITS[ECC_BN_LOOP_DIGITS], U_DIGITS[ECC_BN_U_DIGITS];

// The optimal ate pairing with a thread for each pairing. The tower needs fully reduced elements,
// so it takes the multiplier of mulmod_variants/tuned/spare_bits.cuh but not that field's range of
// 2 p. Its products are below 4 p^2, which that multiplier brings below 2 p.
#pragma once
#include "ecops/pairing/pairing.cuh"
#include "mulmod_variants/sos/sos.cuh"

namespace ecc::tuned {

// tensor_tower.cuh has the tower for its field.
template <class F, class Modulus = typename F::Modulus>
struct Tower {
  using Quartic = Fq4<Montgomery<Modulus, SosMultiplier<Modulus, Modulus::LIMBS - 2>>,
                      Karatsuba<Registers>, true>;
};

template <class Curve>
using Quartic = typename Tower<typename Curve::Field>::Quartic;

template <class Curve, class... Arrays>
ECC_FN void pairing(u32 rows, Arrays... arrays) {
  pairings<Quartic<Curve>, OptimalAte>(rows, arrays...);
}

template <class Curve, class... Arrays>
ECC_FN void pairing_check(u32 rows, Arrays... arrays) {
  pairing_checks<Quartic<Curve>>(rows, arrays...);
}

}  // namespace ecc::tuned

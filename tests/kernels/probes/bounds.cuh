// Each case hands raw values to a function that states a range for them. test_bounds.py chooses a
// case by its number, and values inside or outside the range.
#pragma once
#include "mulmod_variants/common/folding.cuh"
#include "mulmod_variants/common/montgomery.cuh"
#include "mulmod_variants/common/sums.cuh"
#include "mulmod_variants/lanes.cuh"
#include "mulmod_variants/rns/channel.cuh"
#ifdef ECC_BN_LIMBS
#include "baselines/eagl/fq4.cuh"
#endif

namespace ecc {

// A multiplier whose reduction returns the high half as it is.
template <class Modulus>
struct NoReduction {
  static ECC_FN auto prime() { return Modulus::constants().p; }
  static ECC_FN Words<8> reduce(const Words<16>& t, u32& top) { return top = 0, t.slice<8>(8); }
};

// Overloads of `planted` serve one kind of field each.
template <class F>
ECC_FN void planted(F, u32, const Words<8>&, const Words<8>&) {}

template <class Modulus, class Multiplier>
ECC_FN void planted(Montgomery<Modulus, Multiplier>, u32 which, const Words<8>& a,
                    const Words<8>& b) {
  using F = Montgomery<Modulus, Multiplier>;
  if (which == 1) F{a} * F{b};
  if (which == 2) F{a} + F{b};
  if (which == 3) F{a}.is_zero();
  if (which == 4) F::reduced(join(b, a));
  if (which == 5) Montgomery<Modulus, NoReduction<Modulus>>::reduced(join(b, a));
  if (which == 6) subtract_if_fits(a, 1, Multiplier::prime());
#ifdef ECC_BN_LIMBS
  if (which == 7) loose_sum(F{b}, F{a});
  if (which == 8) small_multiple_plus<9>(F{b}, a);
  if (which == 9) eagl::Unreduced<F>{join(b, a)} + eagl::Unreduced<F>{};
#endif
}

template <class Modulus, class Reduction>
ECC_FN void planted(Weak<Modulus, Reduction>, u32 which, const Words<8>& a, const Words<8>& b) {
  if (which == 1) r_mod_p_if<Modulus>(a[0]);
  if (which == 2) fold_overflow<false, Modulus>(b, a[0]);
  if (which == 3) r_mod_p_times_signed<Modulus>(a[0]);
  if (which == 4) add_short<false, Modulus>(b, a.slice<1>(0));
}

template <class Modulus, class Multiplier, class Carries>
ECC_FN void planted(Folding<Modulus, Multiplier, Carries> x, u32 which, const Words<8>& a,
                    const Words<8>& b) {
  if (which == 1) multiply_add(x, a[0], x);
  // The second round must not carry out of the lowest limb.
  if (which == 2) TwoRounds<1>::fold_carry<false, Modulus>(b, a[0]);
}

template <template <class> class Field, class Modulus>
ECC_FN auto planted(Field<Modulus> x, u32 which, const Words<8>& a, const Words<8>&)
    -> decltype(void(x.value)) {
  x.value = a;
  if (which == 1) x.square();
}

template <template <class> class Field, class Modulus>
ECC_FN auto planted(Field<Modulus> x, u32 which, const Words<8>& a, const Words<8>&)
    -> decltype(void(x.limb)) {
  x.limb[which == 1 ? 0 : x.D - 1] = u64{a[1]} << 32 | a[0];
  if (which > 0) x.square();
}

template <template <class, int, bool> class Field, class Modulus, int BITS, bool SHENOY>
ECC_FN void planted(Field<Modulus, BITS, SHENOY> x, u32 which, const Words<8>& a, const Words<8>&) {
  const Channel<16, 15> channel{15};
  if (which == 1) x.bound = a[0], x.square();
  if (which == 2) channel.add(a[0], a[0]);
  if (which == 3) channel.sub(a[0], 0);
  if (which == 4) channel.reduce<1 << 20>(a[0]);
}

// Case 0 converts a plain value, which every field can do.
template <class F, class Plain>
ECC_FN void probe(u32 rows, u32 which, const Plain* a, const Plain* b, Plain* r) {
  for_own_instance(rows, [&](u32 row, bool stores) {
    if (which == 0) F::from_plain(a[row]);
    planted(F::one(), which, a[row], b[row]);
    if (stores) r[row] = a[row];
  });
}

}  // namespace ecc

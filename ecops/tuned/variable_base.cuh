// Computes k P by fixed windows of odd digits, over a table of P's odd multiples in local memory.
// With a = 0 it uses GLV, so the endomorphism must map the group to itself. general.cuh takes any
// curve.
#pragma once
#include "ecops/tuned/constants.cuh"
#include "ecops/tuned/digits.cuh"
#include "ecops/tuned/inversions.cuh"
#include "ecops/tuned/progression.cuh"

namespace ecc::tuned {

// Every entry is read, so no address depends on the scalar. Wider tables would leave L2.
struct Scanned {
  static constexpr int WIDTH = 4;
  static constexpr bool VARTIME = false;

  template <class Curve>
  static ECC_FN Affine<Curve> entry(const Affine<Curve>* table, u32 index) {
    // Without the barrier, the compiler would keep the table in registers, and spill it a word at a
    // time.
    return one_of<WIDTH - 1>(table + optimization_barrier(0), index);
  }

 private:
  // Chooses among 2^BITS entries by the lowest bits of `index`. With a select in place of the mask,
  // nvcc would load only the chosen entry.
  template <int BITS, class Curve>
  static ECC_FN Affine<Curve> one_of(const Affine<Curve>* table, u32 index) {
    if constexpr (BITS == 0) {
      return *table;
    } else {
      const u32 mask = sign_of(optimization_barrier(index << (32 - BITS)));
      auto chosen = one_of<BITS - 1>(table, index);
      const auto other = one_of<BITS - 1>(table + (1 << (BITS - 1)), index);
#pragma unroll
      for (int j = 0; j < Curve::Field::Modulus::LIMBS; j++) {
        chosen.x.value[j] ^= (chosen.x.value[j] ^ other.x.value[j]) & mask;
        chosen.y.value[j] ^= (chosen.y.value[j] ^ other.y.value[j]) & mask;
      }
      return chosen;
    }
  }
};

// Only the wanted entry is read, so the address depends on the scalar (variable time).
struct Indexed {
  static constexpr int WIDTH = 5;
  static constexpr bool VARTIME = true;

  template <class Curve>
  static ECC_FN Affine<Curve> entry(const Affine<Curve>* table, u32 index) {
    return table[index];
  }
};

// Returns k P. With `lockstep`, all threads of a block must call this together. digits.cuh and
// glv.cuh show that only the lowest window's additions can be exceptional.
template <class Curve, class Lookup, class Plain>
ECC_FN Jacobian<Curve> point_times(const Plain& k, const Affine<Curve>& base,
                                   bool lockstep = false) {
  using F = typename Curve::Field;
  constexpr int PARTS = Curve::A == 0 ? 2 : 1;
  constexpr int BITS = PARTS == 2 ? (Curve::ORDER_BITS + 1) / 2 + 2 : Curve::ORDER_BITS;
  // A window's last doubling and its addition can be one formula. That pays unless a = 0 makes
  // the doubling cheaper, or the loop would outgrow the instruction cache.
  constexpr bool JOINED = PARTS == 1 && F::Modulus::LIMBS <= 8;
  using Part = Digits<BITS, Lookup::WIDTH>;

  // With a = 0 no formula uses a coefficient of the curve, so entries that share any z can be
  // treated as affine.
  Affine<Curve> table[Part::ENTRIES];
  const auto double_base = doubled(Jacobian<Curve>{base.x, base.y, F::one()});
  const F shared_z = progression<Part::ENTRIES, Curve::A != 0>(
      scaled(base, double_base.z), {double_base.x, double_base.y}, double_base.z, table);

  // The two halves of a GLV scalar take turns as `current`.
  Part current, waiting;
  if constexpr (PARTS == 2) {
    Plain halves[2];
    ENDOMORPHISM.split(k, halves);
    current = Part::of_odd(halves[0]), waiting = Part::of_odd(halves[1]);
  } else {
    current = Part::modulo(k, GROUP_ORDER);
  }
  Digit digit;
  const auto advance = [&] {
    digit = current.next();
    if constexpr (PARTS == 2) {
      const Part done = current;
      current = waiting, waiting = done;
    }
  };
  const F beta = F::from_plain(ENDOMORPHISM.beta);
  const auto term = [&](int turn) {
    auto entry = negated_if(digit.negative, Lookup::entry(table, digit.index));
    if (turn % PARTS == 1) entry.x = entry.x * beta;
    return entry;
  };

  advance();
  const auto top = term(0);
  Jacobian<Curve> total{top.x, top.y, F::one()};
  // The turns from CHECKED on are those whose additions can be exceptional.
  constexpr int TURNS = PARTS * Part::COUNT, CHECKED = JOINED ? TURNS : TURNS - PARTS;
#pragma unroll 1
  for (int turn = 1; turn < TURNS; turn++) {
    if (turn % PARTS == 0) {
      // Warps that drift apart fetch different code, and the loop is larger than their cache.
      if (lockstep) __syncthreads();
#pragma unroll 1
      for (int i = 0; i < Lookup::WIDTH - JOINED; i++) total = doubled(total);
    }
    if (turn == CHECKED) break;
    advance();
    total = JOINED ? doubled_plus(total, term(turn)) : plus(total, term(turn));
  }
#pragma unroll 1
  for (int turn = CHECKED; turn < TURNS; turn++) {
    const bool was_infinite = PARTS == 2 && total.z.is_zero();
    advance();
    const auto last = term(turn);
    total = plus(total, last);
    const bool equal = terms_were_equal(total.x, total.z);
    if (!Lookup::VARTIME || equal || was_infinite) {
      total = fix_exceptional_sum(total, last, equal, was_infinite);
    }
  }
  if constexpr (Curve::A == 0) total.z = total.z * shared_z;
  return total;
}

template <class Curve, class Lookup, class Plain>
ECC_FN void variable_base(u32 rows, const Plain* k, const Plain* x1, const Plain* y1, Plain* x,
                          Plain* y, u32* z, u32* prefix) {
  const BatchToAffine<Curve> products{x, y, z, prefix};
  products.compute(rows, [&](u32 row, bool exists) {
    const auto input = [&](const Plain* column) { return exists ? column[row] : Plain{}; };
    return point_times<Curve, Lookup>(input(k), Affine<Curve>::from_plain(input(x1), input(y1)),
                                      true);
  });
}

}  // namespace ecc::tuned

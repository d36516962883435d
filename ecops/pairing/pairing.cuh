// Batches of pairings, and of EIP-197's checks. No branch or address depends on a point.
#pragma once
#include "ecops/common/validation.cuh"
#include "ecops/pairing/final_exponentiation.cuh"
#include "ecops/pairing/miller.cuh"
#include "mulmod_variants/lanes.cuh"

namespace ecc {

// Loads a pair from six columns: x and y of G1, and then the real and imaginary parts of x and y of
// G2. It takes any bit pattern, because load_any_pair validates afterwards.
template <class Q, class Plain>
ECC_FN void load_pair(Walk<Q>& walk, const Plain* const* columns, u32 row) {
  using F = typename Q::Base;
  F coordinates[6];
#pragma unroll 1
  for (int i = 0; i < 6; i++) coordinates[i] = F::from_unreduced(columns[i][row]);
  walk.minus_x = F::zero() - coordinates[0], walk.y = coordinates[1];
  walk.q = {{coordinates[2], coordinates[3]}, {coordinates[4], coordinates[5]}};
}

// Computes pairings of points that are finite and in their groups. Arguments after the twelve
// outputs are ignored. Ending::finish multiplies a Miller function by its last lines.
template <class Q, class Ending, class Plain, class... Rest>
ECC_FN void pairings(u32 rows, const Plain* x, const Plain* y, const Plain* qx0, const Plain* qx1,
                     const Plain* qy0, const Plain* qy1, Rest*... rest) {
  const Plain* const columns[] = {x, y, qx0, qx1, qy0, qy1};
  void* const outputs[] = {rest...};
  for_own_instance(rows, [&](u32 row, bool stores) {
    Walk<Q> walks[1];
    Fq12<Q> f;
    load_pair(walks[0], columns, row);
    miller_loop(f, walks);
    Ending::finish(f, walks[0]);
    exponentiate(f);
#pragma unroll 1
    for (int i = 0; i < 12; i++) {
      const auto& coefficient = f.coefficient(i / 2);
      const Plain value = (i % 2 ? coefficient.imaginary : coefficient.real).to_plain();
      if (stores) static_cast<Plain*>(outputs[i])[row] = value;
    }
  });
}

// Loads a pair, and returns whether each point is on its curve or is all zeros, which stands for
// infinity. With infinity on either side, the point of G1 becomes (0, 1). Its lines are in Fq4 and
// not zero, so its pairing is 1.
template <class Q, class Plain>
ECC_FN bool load_any_pair(Walk<Q>& walk, const Plain* const* columns, u32 row) {
  using F = typename Q::Base;
  using E = Fq2<F>;
  bool in_range = true;
#pragma unroll 1
  for (int i = 0; i < 6; i++) in_range &= below_modulus<F>(columns[i][row]);
  load_pair(walk, columns, row);

  const auto lies_on = [](const E& x, const E& y, const E& b) {
    return (x.square() * x + b - y.square()).is_zero();
  };
  const E x{F::zero() - walk.minus_x, {}}, y{walk.y, {}}, b{F::from_plain({{ECC_BN_B}}), {}};
  const bool p_infinite = x.is_zero() & y.is_zero(),
             q_infinite = walk.q.x.is_zero() & walk.q.y.is_zero();
  const bool on_curve = lies_on(x, y, b);
  const bool on_twist = lies_on(walk.q.x, walk.q.y, E::constant(TWIST_COEFFICIENT[0]));

  const auto generator = TwistPoint<F>::generator();
  walk.q = {select(q_infinite, generator.x, walk.q.x), select(q_infinite, generator.y, walk.q.y)};
  walk.minus_x = select(q_infinite, F::zero(), walk.minus_x);
  walk.y = select(p_infinite | q_infinite, F::one(), walk.y);
  return all_hold(in_range, p_infinite | on_curve, q_infinite | on_twist);
}

// Computes the checks of EIP-197. A batch element has two pairs, which share their squarings.
// `span` is the number of elements in the check that starts there, and 0 for an element that
// continues a check, whose output means nothing. The last column is the output: 1 if the product of
// the pairings is 1, 0 if it is not, and invalid_output() if a point is not in its group. The field
// must have one lane.
template <class Q, class Plain, class... Rest>
ECC_FN void pairing_checks(u32 rows, const Plain* span, Rest*... rest) {
  constexpr int PAIRS = 2;
  const Plain* const columns[] = {rest...};
  Plain* verdict = const_cast<Plain*>(columns[6 * PAIRS]);
  for_own_instance(rows, [&](u32 first, bool stores) {
    if (!any_instance(span[first][0])) return;
    auto product = Fq12<Q>::one();
    bool valid = true;
#pragma unroll 1
    for (u32 done = 0; __syncthreads_or(done < span[first][0]); done++) {
      // To stay in lockstep, a check that has ended repeats its first element and drops the result.
      const bool ended = done >= span[first][0];
      const u32 row = ended ? first : first + done;
      Walk<Q> walks[PAIRS];
      Fq12<Q> f;
      bool row_valid = true;
#pragma unroll 1
      for (int i = 0; i < PAIRS; i++) row_valid &= load_any_pair(walks[i], columns + 6 * i, row);
      miller_loop(f, walks);
#pragma unroll 1
      for (auto& walk : walks) row_valid &= OptimalAte::finish(f, walk);
      if (ended) f = Fq12<Q>::one();
      valid &= row_valid | ended;
      product.multiply(f);
    }
    exponentiate(product);
    const Plain answer = select(valid, Plain{{product.is_one()}}, invalid_output<Plain>());
    if (stores) verdict[first] = answer;
  });
}

}  // namespace ecc

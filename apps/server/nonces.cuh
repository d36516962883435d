// What a signature needs before its digest is known: k G, and 1 / k.
#pragma once
#include "ecops/tuned_engine.cuh"

namespace ecc::apps {

template <class Curve, template <class> class Engine, class Plain, class... Buffers>
ECC_FN void prepare_nonces(u32 rows, const Plain* k, Plain* x, Plain* y, Plain* inverse,
                           Buffers... buffers) {
  const Engine<Curve> engine(buffers...);
  engine.fixed_base(rows, k, x, y);
  engine.inverse(rows, k, inverse);
}

}  // namespace ecc::apps

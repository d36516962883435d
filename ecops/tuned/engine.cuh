// The tuned multiplications as an engine of ecops/protocols/protocols.cuh, for signing and ECDH.
#pragma once
#include "ecops/protocols/protocols.cuh"
#include "ecops/tuned/fixed_base.cuh"
#include "ecops/tuned/variable_base.cuh"

namespace ecc::tuned {

template <class Curve>
struct ConstantTime {
  using Plain = typename Curve::Field::Plain;

  u32 *z, *prefix;
  const Affine<Curve>* table;

  ECC_FN ConstantTime(u32* z, u32* prefix, const Affine<Curve>* table = nullptr)
      : z(z), prefix(prefix), table(table) {}

  ECC_FN void inverse(u32 rows, const Plain* a, Plain* r) const {
    tuned::inverse<typename Curve::Scalar>(rows, a, r, prefix);
  }

  template <class... Arrays>
  ECC_FN void fixed_base(u32 rows, Arrays... arrays) const {
    tuned::fixed_base<Curve, Shuffled>(rows, arrays..., z, prefix, table);
  }

  template <class... Arrays>
  ECC_FN void variable_base(u32 rows, Arrays... arrays) const {
    tuned::variable_base<Curve, Scanned>(rows, arrays..., z, prefix);
  }
};

}  // namespace ecc::tuned

// The Jacobian baseline as the engine of ecops/protocols.cuh.
#pragma once
#include "baselines/jacobian.cuh"
#include "ecops/protocols.cuh"

namespace ecc::jacobian {

// Every stage ends in affine coordinates, so a verification has three inversions modulo p.
template <class Curve>
struct Engine {
  using Plain = typename Curve::Field::Plain;

  const Affine<Curve>* doublings;

  ECC_FN explicit Engine(const Affine<Curve>* doublings = nullptr) : doublings(doublings) {}

  ECC_FN void inverse(u32 rows, const Plain* a, Plain* r) const {
    jacobian::inverse<typename Curve::Scalar>(rows, a, r);
  }

  template <class... Arrays>
  ECC_FN void point_add(u32 rows, Arrays... arrays) const {
    jacobian::point_add<Curve>(rows, arrays...);
  }

  template <class... Arrays>
  ECC_FN void fixed_base(u32 rows, Arrays... arrays) const {
    jacobian::fixed_base<Curve>(rows, arrays..., doublings);
  }

  template <class... Arrays>
  ECC_FN void variable_base(u32 rows, Arrays... arrays) const {
    jacobian::variable_base<Curve>(rows, arrays...);
  }
};

}  // namespace ecc::jacobian

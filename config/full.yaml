# Everything in paper.yaml, and the other benchmarks of multiplications and of the 256-bit curves.
include:
  - mulmod.sm2.*
  - mulmod.sm2-n.sos
  # With these, every different one-thread multiplication and squaring is there.
  - sqrmod.sm2.sos
  - sqrmod.sm2.gecc
  - sqrmod.sm2.dpf
  - sqrmod.sm2.cgbn-style-1
  - sqrmod.sm2.ci-1thread
  - "*mod.*.tuned*"
  - "*-base.*256*.tuned*"
  - ecd*.tuned*
  - point-add.p256.tuned
  - "*mod.p192.sos"
  - "*mod.p224.sos"
  - "*mod.p384.sos"
  - "*mod.curve448.sos"
  - "*mod.p521.sos"
  - wide-mul.sm2.*
  - redc.sm2.*
  - inverse.sm2.gecc*
  - inverse.sm2.jacobian*
  - inverse.sm2.binary-gcd
  - point-*.sm2.gecc
  - point-*.sm2.jacobian
  - "*-base.sm2.*"
  - sm2-*.sm2.*
  # These are compared with the CPU baselines.
  - ecd*.p256.gecc
  - ecd*.secp256k1.gecc
experiments:
  [intervals, latencies, pairs, ratios, warps, banks, fetch, int-and-float, l2, l1, bandwidths,
   units, scoreboards, distances, control, clocks, loops]

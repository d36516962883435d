# The sweep of the gECC authors' code, with a wider search and a tighter noise target.
include:
  - mulmod.sm2.*
  - mulmod.sm2-n.sos
  # With these, every different one-thread multiplication and squaring is there.
  - sqrmod.sm2.sos
  - sqrmod.sm2.gecc
  - sqrmod.sm2.dpf
  - sqrmod.sm2.cgbn-style-1
  - sqrmod.sm2.ci-1thread
  - "*mod.*.tuned"
  - "*mod.p192.sos"
  - "*mod.p224.sos"
  - "*mod.p384.sos"
  - "*mod.curve448.sos"
  - "*mod.p521.sos"
  - wide-mul.sm2.*
  - redc.sm2.*
  - inverse.sm2.*
  - point-*.sm2.*
  - "*-base.sm2.*"
experiments: [intervals, latencies, pairs, ratios, warps, banks, fetch, int-and-float, l2]
cpu_baselines: [openssl, libsecp256k1]
batches_per_sm: [2048, 4096, 8192, 16384, 32768, 65536]
search_at_per_sm: [4096, 32768]
profile_at_per_sm: 32768
shapes: [[128, 4], [128, 3], [128, 5], [128, 6], [128, 8], [256, 2], [256, 3], [512, 1]]
noise_target: 0.005
seconds_per_batch: 2
checked_rows: 64

# The multiplication on the tensor cores beside all others, and the group G1 of BLS12-381.
# The preset bn254 has the curve operations and the pairing on BN254.
include:
  - mulmod.bn254.*
  - mulmod.bls12-381.*
  # These have a squaring of their own. The others square by multiplying.
  - sqrmod.bn254.sos
  - sqrmod.bn254.dpf
  - sqrmod.bn254.t*
  - sqrmod.bls12-381.sos
  - sqrmod.bls12-381.dpf
  - sqrmod.bls12-381.t*
  - point-add.bls12-381.*
  - variable-base.bls12-381.*
experiments: []
batches_per_sm: [32, 256, 4096]
search_at_per_sm: [32, 4096]
profile_at_per_sm: 4096
shapes: [[128, 4], [256, 2], [128, 8], [128, 3], [256, 1], [512, 1]]

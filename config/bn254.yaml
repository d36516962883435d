# The tuned pairing, and its group G1.
include:
  - pairing*.bn254.*
  - point-add.bn254.*
  - variable-base.bn254.*
experiments: []
batches_per_sm: [32, 256, 4096]
search_at_per_sm: [32, 4096]
profile_at_per_sm: 4096
shapes: [[128, 2], [256, 1], [512, 1]]

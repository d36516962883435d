# The tuned point multiplication on P-384 and P-521.
include:
  - variable-base.p384.tuned
  - variable-base.p521.tuned
experiments: []
batches_per_sm: [1, 4, 16, 64, 256, 4096]
search_at_per_sm: [4, 4096]
profile_at_per_sm: 4096
shapes: [[128, 4], [128, 3], [128, 2], [256, 1], [512, 1]]

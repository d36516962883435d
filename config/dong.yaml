# X25519 and X448. Every launch shape is tried at every size, for the paper's Figure 6.
include:
  - x25519.*
  - x448.*
  - "*mod.*.dong*"
  - "*mod.curve448.tuned"
experiments: []
batches_per_sm: [128, 256, 512, 896, 2048, 16384]
search_at_per_sm: [128, 256, 512, 896, 2048, 16384]
profile_at_per_sm: 16384
chain_steps: 512
# 128x7 and 512x1 have the threads and register caps that the paper found best.
shapes: [[128, 2], [128, 3], [128, 4], [128, 5], [128, 7], [128, 8], [256, 2], [512, 1]]

# Multi-scalar multiplication from 2^12 to 2^26 points (docs/msm.md). At the largest size, the
# variants together need 50 GiB of device memory.
include:
  - msm.*
  - msm-*.tuned-tensor*
experiments: []
msm_batches: [4096, 16384, 65536, 262144, 1048576, 4194304, 16777216, 67108864]
# The batched affine additions share one inversion in a block, so they also get a larger block.
msm_shapes: [[128, 4], [128, 3], [256, 2]]
search_at_per_sm: [512, 32768]
profile_at_per_sm: 32768
seconds_per_batch: 0.3
checked_rows: 8

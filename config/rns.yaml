# The RNS ladder: every version on the paper's curve, and the two best on all five.
include:
  - variable-base.p224.rns-*
  - variable-base.*.rns-kawamura
  - variable-base.*.rns-shenoy
  # Their outputs are compared with those of these independent variants.
  - variable-base.p*.jacobian
experiments: []
cpu_baselines: [gmp, opencl-shenoy, opencl-kawamura]
# A block of 256 threads holds 16 or 17 inputs, and one of 512 holds 32 or 34. So with 18 and 35
# inputs per SM, the blocks just outnumber the SMs, which is where the latency has its step.
batches_per_sm: [1, 4, 16, 18, 32, 35, 64, 256]
search_at_per_sm: [1, 4, 16, 18, 32, 35, 64, 256]
profile_at_per_sm: 256
# A block holds as many multiplications as it has lanes for.
shapes: [[32, 1], [64, 1], [128, 1], [128, 8], [256, 2], [512, 1]]

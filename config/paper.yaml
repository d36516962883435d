# Everything for the gECC paper, at the batch sizes of its authors' code, with a wider search and a
# tighter noise target than quick.yaml.
include:
  - mulmod.sm2.*
  - inverse.sm2.*
  - "*-base.sm2.gecc*"
  - "*-base.sm2.jacobian"
  - "*-base.sm2.rapidec-style"
  - sm2-*.sm2.gecc
  - sm2-*.sm2.jacobian*
  - sm2-*.sm2.rapidec-style
experiments: [intervals, latencies, pairs, banks, fetch]
cpu_baselines: [openssl, libsecp256k1]
batches_per_sm: [2048, 4096, 8192, 16384, 32768, 65536]
protocol_batches_per_sm: [16384]
search_at_per_sm: [4096, 16384]
profile_at_per_sm: 16384
chain_steps: 1024
shapes: [[128, 4], [128, 3], [128, 5], [128, 6], [128, 8], [256, 2], [256, 3], [512, 1]]
noise_target: 0.005
seconds_per_batch: 2
checked_rows: 64

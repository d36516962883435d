# The sweep of the gECC authors' code, with a wider search and a tighter noise target.
batches_per_sm: [2048, 4096, 8192, 16384, 32768, 65536]
search_at_per_sm: [4096, 32768]
profile_at_per_sm: 32768
shapes: [[128, 4], [128, 3], [128, 5], [128, 6], [128, 8], [256, 2], [256, 3], [512, 1]]
noise_target: 0.005
seconds_per_batch: 2
checked_rows: 64

# The default configuration. paper.yaml and your own file only name the keys that they change.

# Which benchmarks, by the names of `eccbench list`. An empty list means all.
operations: []
curves: [sm2, sm2-n]
variants: []

# Batch sizes, in rows per multiprocessor, so that cards of any size are filled alike.
batches_per_sm: [2048, 8192]
# Launch shapes are searched at these sizes (one or two). Other sizes take the nearest winner.
search_at_per_sm: [8192]
# Nsight Compute profiles the measured size that is nearest to this one.
profile_at_per_sm: 8192
# The one batch size of mulmod and sqrmod, whose rate hardly depends on it.
chain_batch_per_sm: 8192
# Batch sizes in rows. If given, they stand in for all other sizes.
batches: []
# The one batch size of the host back end.
host_batch: 300

# Every variant tries all of these: [threads per block, blocks per multiprocessor].
shapes: [[128, 4], [256, 2], [128, 8]]

# Dependent operations per row in mulmod and sqrmod.
chain_steps: 2048
# Every input follows from this.
seed: 1

# Sampling stops when each variant's 95% interval is within noise_target of its median, or after
# seconds_per_batch, but always between min_samples and max_samples.
noise_target: 0.01
seconds_per_batch: 1
min_samples: 6
max_samples: 50
end_to_end_samples: 1
# Rows of each output that are compared with Python integers.
checked_rows: 32
# A launch that takes longer is recorded as a failure.
timeout_seconds: 300

# Whether to collect hardware counters.
profile: true
# auto measures if there is a GPU; cuda insists on one; host runs the kernels on the CPU.
backend: auto
# What to compile and disassemble for when there is no GPU.
architecture: sm_90
# Where the workflow puts your records, relative to its output folder.
results: runs

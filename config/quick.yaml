# The default configuration. The other presets and your own file name only the keys that they change.

# Folders of your own variants and curves (docs/plugins.md), relative to the configuration file.
plugins: []

# What to measure, as patterns for operation.curve.variant. An empty list means the whole catalog.
# Plug-ins are always measured.
include:
  - mulmod.sm2.*
  - "*-base.sm2.gecc"
  - "*-base.sm2.jacobian"
# These narrow the selection, by the names of `eccbench list`. With curves, include is ignored.
operations: []
curves: []
variants: []
# Papers and outputs, such as dong or figure12. If any are given, the workflow builds, measures and
# draws only what they need. `eccbench run` ignores this key.
only: []
# The microbenchmarks to run (docs/lab.md).
experiments: [intervals, latencies, banks, fetch]
# CPU libraries to time wherever kernels are measured: openssl and libsecp256k1, and the RNS ladder
# as gmp, opencl-shenoy and opencl-kawamura.
cpu_baselines: []
# Applications to time there too (docs/applications.md), such as psi or server-sign.
workloads: []

# Batch sizes per SM, so that GPUs of any size are filled alike.
batches_per_sm: [2048, 8192]
# Launch shapes are searched at these sizes. Other sizes take the best shape of the nearest one.
search_at_per_sm: [2048, 8192]
# Nsight Compute profiles the measured size that is nearest to this one.
profile_at_per_sm: 8192
# mulmod and the other dependent chains run at this size, and on one input for their latency.
chain_batch_per_sm: 8192
# The one size at which the same kernel runs on every field.
field_batch_per_sm: 2048
# Signatures and ECDH run at these sizes. They use batches_per_sm if this list is empty, or if
# your file sets batches_per_sm and not this key.
protocol_batches_per_sm: []
# The numbers of points of msm. It also uses batches_per_sm in those two cases.
msm_batches: [65536, 1048576]
# Total batch sizes. If any are given, they replace all the sizes above.
batches: []
# The one batch size of the host back end.
host_batch: 300

# Every variant tries all of these launch shapes: [threads per block, blocks per SM]. Each is the
# best for some built-in kernel. The host back end stops after three.
shapes: [[128, 4], [256, 2], [128, 8], [128, 2], [128, 3], [128, 5], [128, 6], [256, 3], [512, 1]]
# msm takes long to compile, and needs many registers, so it tries only these. It uses shapes if
# this list is empty, or if your file sets shapes and not this key.
msm_shapes: [[128, 4], [128, 3]]

# The length of the dependent chain in mulmod and sqrmod. The host back end stops at 16.
chain_steps: 1024
# The seed of all random inputs.
seed: 1

# Unrecorded pilot rounds decide the number of samples: enough for each variant's 95%
# interval to be within about noise_target of its median, or as many as fit into seconds_per_batch,
# but always between min_samples and max_samples.
noise_target: 0.01
seconds_per_batch: 1
min_samples: 6
max_samples: 50
# The number of samples that include the transfers to and from the GPU.
end_to_end_samples: 1
# At the profiled size, each variant runs this long to measure its energy. 0 turns that off.
energy_seconds: 0.5
# This many results of each batch are compared with the reference, on Python integers.
checked_rows: 32
# A launch that takes longer is recorded as a failure.
timeout_seconds: 300

# Whether to collect hardware counters.
profile: true
# auto measures if there is a GPU; cuda insists on one; host runs the kernels on the CPU.
backend: auto
# Slurm's names of GPU types. If given, each gets a batch job, and nothing is measured here.
gpu_types: []
# The multiplications are disassembled for these, as far as the toolkit knows them, and for your GPU.
architectures: [sm_80, sm_90, sm_120]
# Where the workflow puts your records, relative to its output folder.
results: runs

# Your own figures and tables for paper_figs/, each a name with a selection (docs/plots.md).
plots: {}
tables: {}

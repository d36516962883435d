# Sends a batch job to Slurm for each of the configuration's gpu_types (docs/clusters.md).
# To name a partition or an account, copy this folder and pass it to --profile.
executor: slurm
jobs: 16
latency-wait: 60
set-threads:
  sweep: 8
set-resources:
  sweep:
    runtime: 120
    mem_mb: 32000
    # slurm_partition: gpu
    # slurm_account: mine

# Sends a batch job to Slurm for each of the configuration's gpu_types (docs/clusters.md).
# To name a partition or an account, copy this folder and pass it to --profile.
executor: slurm
jobs: 16
latency-wait: 60
# With sacct, the workflow would wait for ever on a cluster that keeps no accounts.
slurm-status-command: squeue
set-resources:
  sweep:
    cpus_per_task: 8
    runtime: 120
    mem_mb: 32000
    # slurm_partition: gpu
    # slurm_account: mine

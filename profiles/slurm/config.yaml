# snakemake --profile profiles/slurm. Needs the `slurm` extra, and a folder that every node sees.
# profiles/default still applies. Each rule asks for its own threads, memory and time.
executor: slurm
jobs: 100
latency-wait: 60
# slurm-status-command: squeue  # where the cluster keeps no accounts for sacct
# default-resources:
#   slurm_account: my-account
#   slurm_partition: my-partition

# One GPU for each job, with cores to keep it fed.
defaults:
  - slurm_cpu

gpus_per_node: 1
cpus_per_task: 8
mem_gb: 32
timeout_min: 1440

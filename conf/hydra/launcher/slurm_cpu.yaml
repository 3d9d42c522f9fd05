# One core for each job of a sweep, as a Slurm array.
defaults:
  - submitit_slurm

cpus_per_task: 1
mem_gb: 3
# Above ten minutes, or submitit takes every pre-emption for a time-out.
timeout_min: 240
# How often a job that reaches its time limit is requeued, to go on from its checkpoint.
max_num_timeout: 20

# A job writes its own config and log, so Hydra writes none.
defaults:
  - _self_
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

hydra:
  output_subdir: null
  # Empty: `out=`, or else a new folder under outputs/.
  run:
    dir: ""
  sweep:
    dir: ""

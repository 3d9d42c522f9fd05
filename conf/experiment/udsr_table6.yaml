# @package _global_
# Table 6 of the uDSR appendix: laws whose inputs lie outside the range of pre-training.
#   udsr benchmark -m experiment=udsr_table6
defaults:
  - override /preset: paper

suite: srbench-out-of-range

hydra:
  sweeper:
    params:
      lspt: rl,off

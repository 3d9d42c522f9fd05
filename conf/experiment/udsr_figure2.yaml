# @package _global_
# Figure 2 of the uDSR paper: every component, on SRBench's laws at its four levels of noise.
#   udsr benchmark -m experiment=udsr_figure2
defaults:
  - override /preset: paper
  - override /lspt: rl

suite: srbench

hydra:
  sweeper:
    params:
      noise: 0,0.001,0.01,0.1

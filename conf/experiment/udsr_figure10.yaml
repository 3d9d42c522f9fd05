# @package _global_
# Figure 10 of the uDSR appendix: accuracy against size, with and without GP and LINEAR.
#   udsr benchmark -m experiment=udsr_figure10
defaults:
  - override /preset: paper
  - override /lspt: rl

suite: srbench-blackbox

hydra:
  sweeper:
    params:
      gp: on,off
      lm: on,off

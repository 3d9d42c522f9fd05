# @package _global_
# Figure 5(b) of the TPSR paper: x²·sin(x), learned from -2 to 2 and tested from -5 to 5.
#   udsr benchmark -m experiment=tpsr_figure5b preset=tpsr_paper
defaults:
  - override /tpsr: "on"

suite: extrapolation
test_scale: 2.5
tpsr:
  alone: true

hydra:
  sweeper:
    params:
      tpsr.strategy: mcts,sampling

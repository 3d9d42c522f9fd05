# @package _global_
# Figure 8(a) of the TPSR paper: extrapolation, and then its baseline.
#   udsr benchmark -m experiment=tpsr_figure8a preset=tpsr_paper
#   udsr benchmark -m experiment=tpsr_figure8a preset=tpsr_paper tpsr.strategy=sampling tpsr.lam=0
defaults:
  - override /tpsr: "on"

suite: synthetic
tpsr:
  alone: true

hydra:
  sweeper:
    params:
      test_scale: 1,2,4,8,16
      tpsr.lam: 0,0.1,0.5,1

# @package _global_
# Figure 8(b) of the TPSR paper: noise, and then its baseline.
#   udsr benchmark -m experiment=tpsr_figure8b preset=tpsr_paper
#   udsr benchmark -m experiment=tpsr_figure8b preset=tpsr_paper tpsr.strategy=sampling tpsr.lam=0
defaults:
  - override /tpsr: "on"

suite: feynman
tpsr:
  alone: true

hydra:
  sweeper:
    params:
      noise: 0,0.001,0.01,0.1
      tpsr.lam: 0,0.1,0.5,1

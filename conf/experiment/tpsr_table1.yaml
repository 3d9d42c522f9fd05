# @package _global_
# Table 1 of the TPSR paper: MCTS at four values of lambda, and then the baselines.
#   udsr benchmark -m experiment=tpsr_table1 preset=tpsr_paper
#   udsr benchmark -m experiment=tpsr_table1 preset=tpsr_paper tpsr.strategy=beam,sampling tpsr.lam=0
defaults:
  - override /tpsr: "on"

tpsr:
  alone: true

hydra:
  sweeper:
    params:
      suite: feynman,strogatz,blackbox,synthetic
      tpsr.lam: 0,0.1,0.5,1

# @package _global_
# Figure 9(b) of the TPSR paper: accuracy against the number of candidates, and then its baseline.
#   udsr benchmark -m experiment=tpsr_figure9b
#   udsr benchmark -m experiment=tpsr_figure9b tpsr.rollouts=3 tpsr.k=3 tpsr.beam=1 \
#     tpsr.strategy=sampling tpsr.candidates=1,10,100,300
defaults:
  - override /preset: tpsr_paper

suite: feynman
tpsr:
  enabled: true
  alone: true

hydra:
  sweeper:
    params:
      tpsr.rollouts: 3,6,9
      tpsr.k: 2,3,4
      tpsr.beam: 1,3

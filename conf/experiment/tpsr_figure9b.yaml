# @package _global_
# Figure 9(b) of the TPSR paper: accuracy against the number of candidates, and then its baseline.
#   udsr benchmark -m experiment=tpsr_figure9b preset=tpsr_paper
#   udsr benchmark -m experiment=tpsr_figure9b preset=tpsr_paper tpsr.rollouts=3 tpsr.k=3 tpsr.beam=1 \
#     tpsr.strategy=sampling tpsr.candidates=1,10,100,127,205,300
defaults:
  - override /tpsr: "on"

suite: feynman
tpsr:
  alone: true

hydra:
  sweeper:
    params:
      tpsr.rollouts: 3,6,9
      tpsr.k: 2,3,4
      tpsr.beam: 1,3

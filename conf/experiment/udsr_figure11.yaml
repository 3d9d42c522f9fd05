# @package _global_
# Figure 11 of the uDSR appendix: each component alone.
#   udsr benchmark -m experiment=udsr_figure11
defaults:
  - override /preset: paper

suite: srbench

hydra:
  sweeper:
    params:
      only: gp,lm,aif,dsr,lspt_sl,lspt_rl

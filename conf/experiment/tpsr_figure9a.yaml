# @package _global_
# Figure 9(a) of the TPSR paper: the time that each cache saves.
#   udsr benchmark -m experiment=tpsr_figure9a preset=tpsr_paper
defaults:
  - override /tpsr: "on"

suite: feynman
tpsr:
  alone: true

hydra:
  sweeper:
    params:
      tpsr.sequence_cache: true,false
      tpsr.top_k_cache: true,false

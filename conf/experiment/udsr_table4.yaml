# @package _global_
# Table 4 of the uDSR appendix: the time that an evaluation takes.
#   udsr benchmark -m experiment=udsr_table4
defaults:
  - override /preset: paper
  - override /aif: "off"
  - override /lspt: "off"

suite: strogatz

hydra:
  sweeper:
    params:
      gp: on,off
      lm: on,off
      dsr: on,off

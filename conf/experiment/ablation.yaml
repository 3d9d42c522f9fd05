# @package _global_
# The ablation of the uDSR appendix: the 48 combinations of its components, at the paper's settings.
#   udsr benchmark -m experiment=ablation suite=srbench seed=0,1,2
defaults:
  - override /preset: paper

hydra:
  sweeper:
    params:
      gp: on,off
      lm: on,off
      aif: on,off
      dsr: on,off
      lspt: off,sl,rl

# @package _global_
# The four controllers of the uDSR appendix, each trained for eight days. Their report has its
# Figures 6, 7, 8 and 13.
#   udsr pretrain -m experiment=udsr_controllers out=outputs/udsr_controllers
defaults:
  - override /controller: paper

budget:
  seconds: 691200

hydra:
  sweeper:
    params:
      objective: sl,rl
      controller.linear: true,false

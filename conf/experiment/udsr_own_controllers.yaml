# @package _global_
# The ablation as the paper ran it: each job takes its weights from experiment=udsr_controllers.
#   udsr benchmark -m experiment=udsr_own_controllers
defaults:
  - ablation
  - _self_

lspt:
  checkpoint: outputs/udsr_controllers/objective=${lspt.weights},controller.linear=${lm.enabled}

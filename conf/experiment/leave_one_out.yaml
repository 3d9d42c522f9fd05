# @package _global_
# What each component adds to the default config.
#   udsr benchmark -m experiment=leave_one_out suite=science-tuning budget.seconds=10
hydra:
  sweeper:
    params:
      without: nothing,gp,lm,aif,dsr,lspt,tpsr

# @package _global_
lm:
  enabled: false

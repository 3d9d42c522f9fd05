# @package _global_
gp:
  enabled: false

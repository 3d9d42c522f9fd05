# @package _global_
gp:
  growth: 0

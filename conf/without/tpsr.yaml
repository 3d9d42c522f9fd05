# @package _global_
tpsr:
  enabled: false

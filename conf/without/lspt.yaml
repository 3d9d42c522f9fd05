# @package _global_
lspt:
  enabled: false

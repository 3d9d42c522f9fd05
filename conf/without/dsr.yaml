# @package _global_
dsr:
  enabled: false

# @package _global_
aif:
  enabled: false

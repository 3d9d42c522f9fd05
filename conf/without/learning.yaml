# @package _global_
dsr:
  enabled: false
lspt:
  enabled: false
tpsr:
  enabled: false

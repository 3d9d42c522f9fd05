# @package _global_
# What DSR, LSPT and TPSR add, together and one by one, on laws that the other methods miss.
#   udsr benchmark -m experiment=learned_parts threads=1
suite: composed
catalogue: "off"
budget:
  seconds: 5

hydra:
  sweeper:
    params:
      without: nothing,learning,dsr,lspt,tpsr

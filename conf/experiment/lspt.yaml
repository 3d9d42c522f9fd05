# @package _global_
# What the pre-trained controller adds to the search, with the stages that would hide it turned off.
#   udsr benchmark -m experiment=lspt suite=feynman
defaults:
  - override /aif: "off"
  - override /tpsr: "off"

budget:
  seconds: null
  evaluations: 100000

lm:
  forms:
    power_products: false
    sparse_sums: false
    rational: false
    functions: []
    rates: false
    transforms: []
    centring: false
    factoring: false

hydra:
  sweeper:
    params:
      lspt: off,sl,rl

# @package _global_
# TPSR alone, as Shojaee et al. (2023) give it, with every later addition to its tree search off.
tpsr:
  enabled: true
  alone: true
  reward: nmse
  opening: 0
  rollouts: 3
  k: 3
  beam: 1
  min_probability: 0
  temperature: 0
  beta: 1
  bags: 10
  residuals: 0
  stop_r2: 0.99

# @package _global_
# The uDSR appendix (Landajuela et al., 2022): its Table 3, tokens and budget, with every later
# addition off. Each value is stated even where it equals today's default, which may be retuned.
budget:
  seconds: null
  evaluations: 500000

schedule: staged
loss: absolute
catalogue: "off"
answer:
  patience: null
  abridge: false
  variants: false
operators: [add, sub, mul, div, sin, cos, exp, log, sqrt]
# The paper limits the sampled tokens (grammar.max_length), not the formula that they expand to.
max_size: 1000
max_nesting: 64

grammar:
  min_length: 4
  max_length: 64
  max_constants: 3
  use_every_input: true
  soft_length_mean: 10
  soft_length_variance: 5
  narrowing: 0

dsr:
  objective: priority_queue
  batch_size: 500
  hidden_size: 32
  learning_rate: 0.0025
  risk: 0.02
  queue_size: 10
  # Table 3 prints 0.3. The authors' released settings have 0.03.
  entropy_weight: 0.03
  entropy_decay: 0.7
  anchor: 0
  rows: 10000

gp:
  generations: 25
  islands: 1
  tournament_size: 5
  crossover: 0.5
  mutation: 0.5
  mutation_depth: 3
  elites: 50
  parsimony: 0
  carry_over: 0
  guidance: 0
  enumeration: false

constants:
  enabled: true
  one: true
  iterations: 20
  scale_terms: false
  scaled_starts: false
  restart_probability: 0

lm:
  degree: 3
  max_terms: 10
  scale_free: false
  peeling: false
  swapping: false
  forms:
    power_products: false
    sparse_sums: false
    rational: false
    functions: []
    rates: false
    transforms: []
    centring: false
    factoring: false

aif:
  surrogate: network
  network_layers: [128, 128, 64, 64]
  network_epochs: 500
  max_subproblems: 32
  output_transforms: true
  scaling: false
  translation: false
  irrelevant_inputs: false
  transformed_separability: false
  thresholds: false
  separate_terms: false
  alternatives: false
  backfitting: false

tpsr:
  enabled: false

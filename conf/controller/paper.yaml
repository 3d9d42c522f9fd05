# The generator of the uDSR appendix, and the sizes of its Table 3. It gives no depth and no number
# of inducing points.
generator: paper
batch_size: 40
network:
  rows: 500
  attended_rows: 500
  width: 20
  heads: 2
  blocks: 2
  inducing_points: 32
  seeds: 2
  statistics_width: 0
  hidden_size: 32
optimiser:
  learning_rate: 0.0005
  warmup_steps: 0
rl:
  batch_size: 50
  samples: 10
  risk: 0.05
  entropy_weight: 0.3
  entropy_decay: 0.7

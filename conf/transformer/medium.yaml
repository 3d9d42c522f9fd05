# The shipped design at 8 million parameters, for a machine with a GPU and a dozen cores.
size: medium
generator: hard
batch_size: 1024
tables: 4
optimiser:
  learning_rate: 0.001
  warmup_steps: 1000
  schedule: inverse_sqrt
  average_steps: 500

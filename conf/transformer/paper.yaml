# The model of Kamienny et al. (2022), for a machine with GPUs.
size: paper
batch_size: 64
optimiser:
  learning_rate: 0.0002
  warmup_steps: 10000
  schedule: inverse_sqrt
  weight_decay: 0

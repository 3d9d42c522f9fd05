enabled: true
weights: rl

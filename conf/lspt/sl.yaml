enabled: true
weights: sl

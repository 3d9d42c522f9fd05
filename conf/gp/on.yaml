enabled: true

# The law of Figure 5(b) in Shojaee et al. (2023).
format_version: 1
laws:
  - name: x2_sin_x
    formula: x**2*sin(x)
    rows: 200
    inputs:
      x: [-2, 2]

format_version: 1
field: Survival and decay
about: [reliability, survival analysis]
x: [time, cycles]
y: [survival]
models:
  - id: weibull_survival
    name: Weibull survival
    formula: S0*exp(-(x/eta)**beta)
    parameters: {S0: the initial share, eta: the characteristic life, beta: the shape}
    staple: true
    same_as: stretched_exponential
    derive: {half-time: ec(50)}
  - id: gompertz_survival
    name: Gompertz survival
    formula: S0*exp(-a*(exp(b*x) - 1)/b)
    parameters: {S0: the initial share, a: the initial hazard, b: the rate at which it grows}
  - id: radioactive_decay
    name: Radioactive decay on a background
    formula: B + N0*0.5**(x/T)
    parameters: {B: the background, N0: the initial rate above it, T: the half-life}
    staple: true
    about: [radioactive, radioactivity, isotope, geiger]
    y: []
    same_as: exponential_offset
    derive: {decay constant: log(2)/T}

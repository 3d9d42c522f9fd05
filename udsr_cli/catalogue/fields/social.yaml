format_version: 1
field: Social and behavioural sciences
about: [demography, economics, psychology, psychophysics, learning, linguistics]
models:
  - id: gompertz_mortality
    name: Gompertz mortality
    formula: a*exp(b*x)
    parameters: {a: the hazard at birth, b: the rate of ageing}
    staple: true
    x: [age]
    y: [hazard]
    same_as: exponential_growth
    derive: {doubling time: log(2)/b}
  - id: makeham
    name: Gompertz–Makeham mortality
    formula: c + a*exp(b*x)
    parameters: {c: the hazard that ignores age, a: the rest at birth, b: the rate of ageing}
    x: [age]
    y: [hazard]
    same_as: exponential_growth_offset
    derive: {doubling time: log(2)/b}
  - id: ogive
    name: Logistic for a proportion
    formula: 1/(1 + exp(-b*(x - m)))
    parameters: {b: the slope of the log-odds, m: the input at one half}
    signed: [b, m]
    staple: true
    x: [age, size, stimulus]
    y: [proportion]
    derive: {75% threshold: x_at(0.75)}
  - id: psychometric_weibull
    name: Weibull psychometric function
    formula: 1 - (1 - g)*exp(-(x/a)**b)
    parameters: {g: the rate of guessing, a: the threshold, b: the slope}
    staple: true
    x: [stimulus]
    y: [proportion]
    derive: {75% threshold: x_at(0.75)}
  - id: zipf
    name: Zipf's law
    formula: a*x**b
    parameters: {a: the value at rank one, b: the exponent}
    signed: [b]
    staple: true
    x: [rank]
    same_as: power_law
    about: [rank]
  - id: zipf_mandelbrot
    name: Zipf–Mandelbrot law
    formula: A/(1 + x/q)**s
    parameters: {A: the value at rank zero, q: the shift of rank, s: the exponent}
    x: [rank]
    same_as: power_law_shifted
    about: [rank]
  - id: power_law_of_practice
    name: Power law of practice
    formula: c + a*x**(-b)
    parameters: {c: the limit, a: the distance from it at first, b: the exponent}
    signed: [a]
    staple: true
    x: [practice]
    same_as: power_law_offset
    about: [learning, practice, trial, epoch]
  - id: cobb_douglas
    name: Cobb–Douglas production
    formula: A*x**a*z**b
    parameters: {A: the productivity, a: the first elasticity, b: the second}
    staple: true
    x: [factor of production]
    z: [factor of production]
    y: [yield]
    same_as: two_powers
  - id: ces
    name: Production with a constant elasticity of substitution
    formula: (a*x**r + b*z**r)**(1/r)
    parameters: {a: the first weight, b: the second, r: the substitution}
    signed: [r]
    x: [factor of production]
    z: [factor of production]
    y: [yield]
  - id: nelson_siegel
    name: Nelson–Siegel yield curve
    formula: b0 + (b1 + b2)*(1 - exp(-x/tau))*tau/x - b2*exp(-x/tau)
    parameters: {b0: the long rate, b1: the short rate less that, b2: the hump, tau: its scale}
    signed: [b0, b1, b2]
    staple: true
    about: [yield curve, finance, maturity]
    x: [maturity]

format_version: 1
field: Growth
about: [growth, growth curve, tree, forest, plant, leaf, crop, fish, tumour, tumor, epidemic]
x: [time]
y: [size, population]
models:
  - id: logistic_growth
    name: Logistic growth
    formula: K/(1 + exp(-r*(x - m)))
    parameters: {K: the final size, r: the early rate of growth, m: the time at half of the size}
    signed: [m]
    staple: true
    same_as: logistic
    derive: {greatest rate: K*r/4, doubling time: log(2)/r}
  - id: gompertz_growth
    name: Gompertz growth
    formula: A*exp(-exp(-k*(x - m)))
    parameters: {A: the final size, k: the rate at which growth slows, m: the time of fastest growth}
    signed: [m]
    staple: true
    same_as: gompertz
    derive: {greatest rate: A*k/exp(1)}
  - id: richards
    name: Richards growth
    general_name: Asymmetric logistic
    formula: A/(1 + exp(-k*(x - m)))**g
    parameters: {A: the final size, k: the rate, m: the position, g: the asymmetry}
    signed: [m]
  - id: chapman_richards
    name: Chapman–Richards growth
    general_name: Power of an exponential rise
    formula: A*(1 - exp(-k*x))**p
    parameters: {A: the final size, k: the rate, p: the shape}
  - id: von_bertalanffy
    name: Von Bertalanffy growth
    formula: L*(1 - exp(-k*(x - t0)))
    parameters: {L: the final size, k: the rate, t0: the time at size zero}
    signed: [t0]
    staple: true
    same_as: exponential_offset
    aliases: [monomolecular]
  - id: von_bertalanffy_weight
    name: Von Bertalanffy growth in weight
    formula: W*(1 - exp(-k*(x - t0)))**3
    parameters: {W: the final weight, k: the rate, t0: the time at size zero}
    signed: [t0]
  - id: weibull_growth
    name: Weibull growth
    formula: A*(1 - exp(-(x/s)**n))
    parameters: {A: the final size, s: the time to 63% of it, n: the shape}
    same_as: weibull
  - id: korf
    name: Korf growth
    general_name: Exponential of a falling power
    formula: A*exp(-b/x**p)
    parameters: {A: the final size, b: the delay, p: the shape}
  - id: expolinear
    name: Expolinear growth
    formula: c/r*log(1 + exp(r*(x - m)))
    parameters: {c: the final slope, r: the early rate of growth, m: the time lost}
    signed: [m]
    same_as: softplus
  - id: bass
    name: Bass diffusion
    formula: M*(1 - exp(-(p + q)*x))/(1 + q/p*exp(-(p + q)*x))
    parameters: {M: the final number, p: the rate of innovation, q: the rate of imitation}
    about: [adoption, adopter]
    x: []
    y: []
  - id: allometry
    name: Allometry
    formula: a*x**b
    parameters: {a: the value at unit size, b: the scaling exponent}
    signed: [b]
    staple: true
    about: [allometry, metabolic, body]
    x: [size]
    y: [size, rate]
    same_as: power_law
  - id: naslund
    name: Näslund height–diameter
    formula: h0 + x**2/(a + b*x)**2
    parameters: {h0: the height at which diameters are taken, a: the small trees' term,
                 b: the large trees' term}
    about: [dbh]
    x: []
    y: []

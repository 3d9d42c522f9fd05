format_version: 1
field: Microbiology
about: [microbiology, microbial, bacteria, bacterial, yeast, culture, cfu, inactivation,
        fermentation]
x: [time]
y: [log population]
models:
  - id: baranyi
    name: Baranyi growth
    formula: y0 + D - log10(1 + (10**D - 1)/(1 + (exp(mu*x) - 1)*exp(-mu*lag)))
    parameters: {y0: the initial log10 count, D: the decades gained, mu: the specific growth rate,
                 lag: the lag}
    signed: [y0]
    staple: true
    derive: {doubling time: log(2)/mu}
  - id: baranyi_no_plateau
    name: Baranyi growth before the stationary phase
    formula: y0 + log10(1 + (exp(mu*x) - 1)*exp(-mu*lag))
    parameters: {y0: the initial log10 count, mu: the specific growth rate, lag: the lag}
    signed: [y0]
    staple: true
    derive: {doubling time: log(2)/mu}
  - id: baranyi_no_lag
    name: Baranyi growth with no lag
    formula: y0 + D - log10(1 + (10**D - 1)*exp(-mu*x))
    parameters: {y0: the initial log10 count, D: the decades gained, mu: the specific growth rate}
    signed: [y0]
    derive: {doubling time: log(2)/mu}
  - id: zwietering
    name: Modified Gompertz growth (Zwietering)
    formula: y0 + D*exp(-exp(1 + exp(1)*mu*(lag - x)/D))
    parameters: {y0: the initial log count, D: the gain, mu: the steepest slope, lag: the lag}
    signed: [y0, lag]
    y: [log population, ln population, log2 population]
    staple: true
    same_as: gompertz_offset
  - id: buchanan
    name: Three-phase growth (Buchanan)
    formula: y0 + mu*(min(max(x - lag, 0), span))
    parameters: {y0: the initial log count, mu: the slope of growth, lag: the lag,
                 span: the time for which it grows}
    signed: [y0]
    y: [log population, ln population, log2 population]
  - id: bigelow
    name: Log-linear inactivation
    formula: y0 - x/D
    parameters: {y0: the initial log count, D: the time for one decade}
    signed: [y0]
    staple: true
    same_as: line
  - id: mafart
    name: Weibull inactivation (Mafart)
    formula: y0 - (x/delta)**p
    parameters: {y0: the initial log count, delta: the time for the first decade, p: the shape}
    signed: [y0]
    staple: true
    same_as: power_law_offset
  - id: geeraerd_shoulder
    name: Inactivation with a shoulder (Geeraerd)
    formula: y0 - log10(1 + (exp(k*x) - 1)*exp(-k*Sl))
    parameters: {y0: the initial log10 count, k: the rate of inactivation, Sl: the shoulder}
    signed: [y0]
  - id: geeraerd_tail
    name: Inactivation with a tail (Geeraerd)
    formula: y0 - D + log10(1 + (10**D - 1)*exp(-k*x))
    parameters: {y0: the initial log10 count, D: the decades lost, k: the rate of inactivation}
    signed: [y0]
  - id: cerf
    name: Biphasic inactivation (Cerf)
    formula: y0 + log10((1 - f)*exp(-k1*x) + f*exp(-k2*x))
    parameters: {y0: the initial log10 count, f: the share of one population, k2: its rate,
                 k1: the rate of the other}
    signed: [y0]
  - id: monod
    name: Monod
    formula: mumax*x/(Ks + x)
    parameters: {mumax: the greatest growth rate, Ks: the half-saturation constant}
    staple: true
    x: [concentration, nutrient]
    y: [growth rate]
    same_as: hyperbola
  - id: cardinal_ph
    name: Cardinal pH (Rosso)
    formula: mu*(x - lo)*(x - hi)/((x - lo)*(x - hi) - (x - best)**2)
    parameters: {mu: the optimal rate, lo: the lowest pH, hi: the highest, best: the optimal pH}
    x: [pH]
    y: [growth rate]
    shows: turn

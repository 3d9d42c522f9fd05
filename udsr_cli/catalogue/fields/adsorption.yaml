format_version: 1
field: Adsorption
about: [adsorption, sorption, isotherm, adsorbent, adsorbed, sorbent]
x: [concentration, pressure]
y: [loading]
models:
  - id: langmuir
    name: Langmuir isotherm
    formula: Q*K*x/(1 + K*x)
    parameters: {Q: the capacity, K: the affinity}
    staple: true
    same_as: hyperbola
  - id: freundlich
    name: Freundlich isotherm
    formula: Kf*x**(1/n)
    parameters: {Kf: the loading at one, n: the intensity}
    staple: true
    same_as: power_law
  - id: sips
    name: Sips isotherm
    formula: Q*(K*x)**n/(1 + (K*x)**n)
    parameters: {Q: the capacity, K: the affinity, n: the heterogeneity}
    same_as: log_sigmoid_rising
  - id: temkin
    name: Temkin isotherm
    formula: B*log(K*x)
    parameters: {B: the loading per e-fold, K: the binding constant}
    same_as: logarithmic
  - id: toth
    name: Tóth isotherm
    general_name: Saturation with a soft knee
    formula: Q*x/(K**t + x**t)**(1/t)
    parameters: {Q: the capacity, K: the scale of saturation, t: the heterogeneity}
  - id: redlich_peterson
    name: Redlich–Peterson isotherm
    general_name: Line that bends into a power law
    formula: a*x/(1 + (x/K)**g)
    parameters: {a: the initial slope, K: the scale of saturation, g: the exponent}
  - id: dual_site_langmuir
    name: Dual-site Langmuir isotherm
    formula: Q1*x/(K1 + x) + Q2*x/(K2 + x)
    parameters: {Q1: the first capacity, K1: its half-saturation, Q2: the second capacity,
                 K2: its half-saturation}
  - id: gab
    name: Multilayer isotherm (BET, GAB)
    general_name: Saturation that turns up into a pole
    formula: Q*C*k*x/((1 - k*x)*(1 + (C - 1)*k*x))
    parameters: {Q: the monolayer capacity, C: the energy constant,
                 k: the reciprocal of the input at which it diverges}
    staple: true
    x: [humidity, pressure]
    y: [loading, moisture]
  - id: pseudo_first_order
    name: Pseudo-first-order uptake
    formula: qe*(1 - exp(-k1*x))
    parameters: {qe: the loading at equilibrium, k1: the rate}
    staple: true
    x: [time]
    same_as: exponential_rise
    derive: {half-time: log(2)/k1}
  - id: pseudo_second_order
    name: Pseudo-second-order uptake
    formula: qe*x/(t50 + x)
    parameters: {qe: the loading at equilibrium, t50: the time to half of it}
    staple: true
    x: [time]
    same_as: hyperbola
    derive: {rate constant k2: 1/(qe*t50)}
  - id: elovich
    name: Elovich uptake
    formula: a*log(1 + k*x)
    parameters: {a: the late gain per e-fold of time, k: the initial rate over that}
    x: [time]
    same_as: logarithmic_rise
  - id: weber_morris
    name: Intraparticle diffusion (Weber–Morris)
    formula: C + k*sqrt(x)
    parameters: {C: the loading of the boundary layer, k: the rate constant}
    signed: [C]
    x: [time]
    same_as: square_root
  - id: dubinin_radushkevich
    name: Dubinin–Radushkevich isotherm
    formula: Q*exp(-b*log(P0/x)**2)
    parameters: {Q: the capacity, b: the squared ratio of RT to the energy, P0: the saturation}
  - id: langmuir_temperature
    name: Langmuir isotherm with temperature
    general_name: Hyperbola whose midpoint is an exponential of a reciprocal
    formula: Q*x/(K*exp(-E/z) + x)
    parameters: {Q: the capacity, K: the prefactor of the half-saturation,
                 E: the heat of adsorption as a temperature}
    z: [absolute temperature]

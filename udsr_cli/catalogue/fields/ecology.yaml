format_version: 1
field: Ecology
about: [ecology, island, predator, prey, recruitment, recruit, spawner, photosynthesis, phenology]
models:
  - id: species_area
    name: Species–area power law
    formula: c*x**b
    parameters: {c: the species in a unit of area, b: the exponent}
    staple: true
    x: [area]
    y: [species]
    same_as: power_law
  - id: gleason
    name: Logarithmic species–area curve (Gleason)
    formula: c + b*log(x)
    parameters: {c: the species in a unit of area, b: the gain per e-fold of area}
    signed: [c]
    x: [area]
    y: [species]
    same_as: logarithmic
  - id: holling_2
    name: Holling's type II response
    formula: a*x/(1 + x/K)
    parameters: {a: the attack rate, K: the density at half of the greatest intake}
    staple: true
    about: [functional response, eaten, consumed]
    x: [population]
    y: [rate]
    same_as: hyperbola
    derive: {handling time: 1/(a*K)}
  - id: holling_3
    name: Holling's type III response
    general_name: Saturation in the square
    formula: M*x**2/(K**2 + x**2)
    parameters: {M: the greatest intake, K: the density at half of it}
    about: [functional response, eaten, consumed]
    x: [population]
    y: [rate]
  - id: ricker
    name: Ricker recruitment
    formula: a*x*exp(-b*x)
    parameters: {a: the recruits per spawner at low density, b: the crowding}
    staple: true
    x: [population]
    y: [population]
    same_as: alpha_pulse
    derive: {greatest recruitment: peak, its stock: 1/b}
  - id: beverton_holt
    name: Beverton–Holt recruitment
    formula: a*x/(1 + b*x)
    parameters: {a: the recruits per spawner at low density, b: the crowding}
    staple: true
    x: [population]
    y: [population]
    same_as: hyperbola
  - id: hassell
    name: Hassell density dependence
    general_name: Line that bends into a shifted power
    formula: a*x/(1 + b*x)**c
    parameters: {a: the initial slope, b: the crowding, c: the compensation}
    x: [population]
    y: [population]
  - id: light_response
    name: Light response (non-rectangular hyperbola)
    general_name: Non-rectangular hyperbola
    formula: (a*x + P - sqrt((a*x + P)**2 - 4*q*a*x*P))/(2*q)
    parameters: {a: the quantum yield, P: the rate at saturation, q: the convexity}
    x: [light]
    y: [photosynthesis, rate, growth rate]
  - id: net_light_response
    name: Net light response (non-rectangular hyperbola)
    formula: (a*x + P - sqrt((a*x + P)**2 - 4*q*a*x*P))/(2*q) - Rd
    parameters: {a: the quantum yield, P: the gross rate at saturation, q: the convexity,
                 Rd: the respiration in the dark}
    staple: true
    x: [light]
    y: [photosynthesis, rate, growth rate]
    derive: {compensation point: x_at(0)}
  - id: net_rectangular_light_response
    name: Net light response (rectangular hyperbola)
    formula: P*x/(K + x) - Rd
    parameters: {P: the gross rate at saturation, K: the light at half of it,
                 Rd: the respiration in the dark}
    staple: true
    x: [light]
    y: [photosynthesis, rate, growth rate]
    same_as: hyperbola_offset
    derive: {compensation point: x_at(0)}
  - id: jassby_platt
    name: Jassby–Platt light response
    formula: P*tanh(x/Ik)
    parameters: {P: the rate at saturation, Ik: the light at which saturation sets in}
    staple: true
    x: [light]
    y: [photosynthesis, rate, growth rate]
    same_as: hyperbolic_tangent
  - id: platt_photoinhibition
    name: Light response with photoinhibition (Platt)
    formula: P*(1 - exp(-x/Ik))*exp(-x/Ib)
    parameters: {P: the rate without inhibition, Ik: the scale of saturation,
                 Ib: the scale of inhibition}
    x: [light]
    y: [photosynthesis, rate, growth rate]
    shows: turn
    same_as: exponential_pulse
  - id: double_logistic
    name: Growing season (double logistic)
    general_name: Logistic rise and logistic fall
    formula: c + A/(1 + exp(-(x - m1)/s1)) - A/(1 + exp(-(x - m2)/s2))
    parameters: {c: the baseline, A: the height, m1: the onset, s1: its width, m2: the end,
                 s2: its width}
    signed: [c, m1, m2]
    about: [ndvi, evi, greenness]
    x: [day of the year]
    shows: peak

format_version: 1
field: Rheology
about: [rheology, rheometer, flow curve, viscometer]
x: [shear rate]
y: [stress]
models:
  - id: ostwald
    name: Power-law fluid
    formula: K*x**n
    parameters: {K: the consistency, n: the flow index}
    staple: true
    same_as: power_law
  - id: ostwald_viscosity
    name: Power-law viscosity
    formula: K*x**(n - 1)
    parameters: {K: the consistency, n: the flow index}
    staple: true
    y: [viscosity]
    same_as: power_law
  - id: bingham
    name: Bingham plastic
    formula: t0 + eta*x
    parameters: {t0: the yield stress, eta: the plastic viscosity}
    staple: true
    same_as: line
  - id: herschel_bulkley
    name: Herschel–Bulkley
    formula: t0 + K*x**n
    parameters: {t0: the yield stress, K: the consistency, n: the flow index}
    staple: true
    same_as: power_law_offset
  - id: casson
    name: Casson
    general_name: Addition of square roots
    formula: (sqrt(t0) + sqrt(eta*x))**2
    parameters: {t0: the yield stress, eta: the plastic viscosity}
  - id: carreau
    name: Carreau viscosity
    general_name: Plateau, then a power law
    formula: eta0*(1 + (lam*x)**2)**((n - 1)/2)
    parameters: {eta0: the viscosity at rest, lam: the relaxation time, n: the flow index}
    signed: [n]
    staple: true
    y: [viscosity]
  - id: carreau_yasuda
    name: Carreau–Yasuda viscosity
    formula: eta0*(1 + (lam*x)**a)**((n - 1)/a)
    parameters: {eta0: the viscosity at rest, lam: the relaxation time, a: the sharpness,
                 n: the flow index}
    signed: [n]
    y: [viscosity]
  - id: cross
    name: Cross viscosity
    formula: eta1 + (eta0 - eta1)/(1 + (lam*x)**m)
    parameters: {eta0: the viscosity at rest, eta1: that at high shear, lam: the time constant,
                 m: the steepness}
    staple: true
    y: [viscosity]
    same_as: log_sigmoid
  - id: andrade
    name: Andrade viscosity
    formula: A*exp(B/x)
    parameters: {A: the limit at high temperature, B: the activation energy over R in kelvin}
    staple: true
    x: [absolute temperature]
    y: [viscosity]
    same_as: exponential_reciprocal_falling
  - id: vogel_fulcher_tammann
    name: Vogel–Fulcher–Tammann viscosity
    general_name: Falling exponential of a shifted reciprocal
    formula: A*exp(B/(x - T0))
    parameters: {A: the limit at high temperature, B: the activation temperature,
                 T0: the temperature of divergence}
    signed: [T0]
    staple: true
    x: [temperature]
    y: [viscosity]
  - id: sutherland
    name: Sutherland viscosity
    general_name: Power of 3/2 that bends into a square root
    formula: A*x**(3/2)/(x + S)
    parameters: {A: the coefficient, S: the Sutherland temperature}
    x: [absolute temperature]
    y: [viscosity]
  - id: maxwell_storage
    name: Maxwell storage modulus
    formula: G*(tau*x)**2/(1 + (tau*x)**2)
    parameters: {G: the plateau modulus, tau: the relaxation time}
    x: [frequency]
    y: [modulus]
  - id: maxwell_loss
    name: Maxwell loss modulus
    formula: G*tau*x/(1 + (tau*x)**2)
    parameters: {G: the plateau modulus, tau: the relaxation time}
    x: [frequency]
    y: [modulus]

format_version: 1
field: Electronics
about: [electronics, circuit, diode, transistor, capacitor, thermistor, semiconductor, filter]
x: [voltage]
y: [current]
models:
  - id: ohm
    name: Ohm's law
    formula: x/R
    parameters: {R: the resistance}
    staple: true
    same_as: proportional
  - id: shockley
    name: Shockley diode
    general_name: Exponential growth from zero
    formula: I0*(exp(x/V) - 1)
    parameters: {I0: the saturation current, V: the voltage per e-fold}
    staple: true
  - id: square_law
    name: Square-law transistor
    formula: K*(x - Vt)**2
    parameters: {K: the gain, Vt: the threshold voltage}
    signed: [Vt]
  - id: solar_cell
    name: Illuminated diode
    formula: Isc - I0*exp(x/V)
    parameters: {Isc: the short-circuit current, I0: the saturation current,
                 V: the voltage per e-fold}
    same_as: exponential_growth_offset
  - id: butler_volmer
    name: Butler–Volmer
    formula: j0*(exp(x/ba) - exp(-x/bc))
    parameters: {j0: the exchange current, ba: the anodic voltage per e-fold, bc: the cathodic}
    about: [electrochemistry, electrode, overpotential, corrosion]
  - id: rc_discharge
    name: RC discharge
    formula: V0*exp(-x/tau)
    parameters: {V0: the initial value, tau: the time constant}
    signed: [V0]
    staple: true
    x: [time]
    y: [voltage, current]
    same_as: exponential
  - id: rc_charging
    name: RC charging
    formula: V*(1 - exp(-x/tau))
    parameters: {V: the final value, tau: the time constant}
    signed: [V]
    staple: true
    x: [time]
    y: [voltage, current]
    same_as: exponential_rise
  - id: low_pass
    name: Low-pass filter
    general_name: Plateau, then a reciprocal
    formula: A/sqrt(1 + (x/fc)**2)
    parameters: {A: the gain at zero, fc: the corner frequency}
    staple: true
    x: [frequency]
    y: &responses [response function, voltage, current, resistance]
  - id: high_pass
    name: High-pass filter
    general_name: Line that bends into a plateau
    formula: A*x/sqrt(fc**2 + x**2)
    parameters: {A: the final gain, fc: the corner frequency}
    staple: true
    x: [frequency]
    y: *responses
  - id: band_pass
    name: Band-pass filter
    formula: A/sqrt(1 + (Q*(x/f0 - f0/x))**2)
    parameters: {A: the peak gain, Q: the quality, f0: the resonant frequency}
    x: [frequency]
    y: *responses
    shows: peak
    derive: {bandwidth: f0/Q}
  - id: driven_resonance
    name: Driven resonance
    general_name: Resonance
    formula: A/sqrt((f0**2 - x**2)**2 + (g*x)**2)
    parameters: {A: the drive, f0: the natural frequency, g: the damping}
    staple: true
    x: [frequency]
    y: *responses
    shows: turn
    derive: {Q: f0/g}
  - id: thermistor
    name: Thermistor (beta model)
    formula: R1*exp(B/x)
    parameters: {R1: the limit at high temperature, B: the beta value}
    staple: true
    x: [absolute temperature]
    y: [resistance]
    same_as: exponential_reciprocal_falling
  - id: steinhart_hart
    name: Steinhart–Hart thermistor
    general_name: Reciprocal of a cubic in the logarithm
    formula: 1/(a + b*log(x) + c*log(x)**2 + d*log(x)**3)
    parameters: {a: the reciprocal temperature at one, b: the linear term, c: the quadratic term,
                 d: the cubic term}
    signed: [a, b, c, d]
    empirical: true
    x: [resistance]
    y: [absolute temperature]
  - id: debye_relaxation
    name: Debye relaxation
    formula: e1 + D/(1 + (x/f)**2)
    parameters: {e1: the limit at high frequency, D: the strength, f: the relaxation frequency}
    staple: true
    x: [frequency]
    y: [permittivity]
  - id: debye_loss
    name: Debye loss peak
    formula: D*(x/f)/(1 + (x/f)**2)
    parameters: {D: the strength, f: the relaxation frequency}
    x: [frequency]
    y: [permittivity]
    shows: turn
  - id: cole_cole
    name: Cole–Cole relaxation
    formula: e1 + D*(1 + (x/f)**a*cos(pi*a/2))/(1 + 2*(x/f)**a*cos(pi*a/2) + (x/f)**(2*a))
    parameters: {e1: the limit at high frequency, D: the strength, f: the relaxation frequency,
                 a: the sharpness}
    staple: true
    x: [frequency]
    y: [permittivity]
  - id: havriliak_negami
    name: Havriliak–Negami relaxation
    formula: e1 + D*cos(b*atan(sin(pi*a/2)/((f/x)**a + cos(pi*a/2))))
             /(1 + 2*(x/f)**a*cos(pi*a/2) + (x/f)**(2*a))**(b/2)
    parameters: {e1: the limit at high frequency, D: the strength, f: the relaxation frequency,
                 a: the sharpness, b: the asymmetry}
    x: [frequency]
    y: [permittivity]
  - id: curie_weiss
    name: Curie–Weiss
    formula: C/(x - T0)
    parameters: {C: the Curie constant, T0: the Weiss temperature}
    signed: [T0]
    staple: true
    x: [temperature]
    y: [permittivity, magnetisation]
  - id: langevin
    name: Langevin magnetisation
    general_name: Langevin function
    formula: Ms*(1/tanh(x/a) - a/x)
    parameters: {Ms: the saturation, a: the scale of the field}
    staple: true
    x: [magnetic field]
    y: [magnetisation]

format_version: 1
field: Materials
about: [materials, tensile, alloy, steel, polymer, rubber, tissue, creep, fatigue, hardening]
x: [strain]
y: [stress]
models:
  - id: hooke
    name: Hooke's law
    formula: E*x
    parameters: {E: the stiffness}
    staple: true
    same_as: proportional
  - id: hollomon
    name: Hollomon hardening
    formula: K*x**n
    parameters: {K: the strength coefficient, n: the hardening exponent}
    staple: true
    same_as: power_law
  - id: ludwik
    name: Ludwik hardening
    formula: s0 + K*x**n
    parameters: {s0: the yield stress, K: the strength coefficient, n: the hardening exponent}
    same_as: power_law_offset
  - id: swift
    name: Swift hardening
    formula: K*(x + e0)**n
    parameters: {K: the strength coefficient, e0: the prestrain, n: the hardening exponent}
    same_as: power_law_threshold
  - id: voce
    name: Voce hardening
    formula: s1 - Q*exp(-b*x)
    parameters: {s1: the saturation stress, Q: the hardening, b: its rate}
    staple: true
    same_as: exponential_offset
  - id: fung
    name: Fung's exponential tissue
    formula: A*(exp(B*x) - 1)
    parameters: {A: the scale of stress, B: the stiffening}
  - id: ramberg_osgood
    name: Ramberg–Osgood
    formula: x/E + (x/K)**n
    parameters: {E: the modulus, K: the strength coefficient, n: the exponent}
    staple: true
    x: [stress]
    y: [strain]
  - id: mooney_rivlin
    name: Mooney–Rivlin rubber
    formula: 2*(C1 + C2/x)*(x - 1/x**2)
    parameters: {C1: the first modulus, C2: the second}
    signed: [C2]
    staple: true
    x: [stretch]
  - id: hall_petch
    name: Hall–Petch
    general_name: Reciprocal square root with offset
    formula: s0 + k/sqrt(x)
    parameters: {s0: the strength of large grains, k: the strengthening coefficient}
    signed: [s0, k]
    staple: true
    about: [grain size]
    x: [size]
  - id: basquin
    name: Basquin fatigue
    formula: a*x**b
    parameters: {a: the coefficient, b: the fatigue exponent}
    signed: [b]
    staple: true
    x: [cycles]
    y: [stress, strain]
    same_as: power_law
  - id: wohler
    name: Wöhler's fatigue life
    formula: C*x**(-m)
    parameters: {C: the life at a load of one, m: the fatigue exponent}
    staple: true
    x: [stress, strain]
    y: [cycles]
    same_as: power_law
  - id: paris
    name: Paris's crack growth
    formula: C*x**m
    parameters: {C: the rate at an intensity of one, m: the exponent}
    staple: true
    about: [crack, stress intensity]
    x: []
    y: []
    same_as: power_law
  - id: stromeyer
    name: Fatigue with an endurance limit (Stromeyer)
    formula: Se + a*x**(-b)
    parameters: {Se: the endurance limit, a: the coefficient, b: the fatigue exponent}
    x: [cycles]
    same_as: power_law_offset
  - id: burgers
    name: Burgers creep
    general_name: Exponential approach to a line
    formula: e0 + A*(1 - exp(-x/tau)) + v*x
    parameters: {e0: the elastic strain, A: the delayed strain, tau: its time, v: the steady creep}
    staple: true
    x: [time]
    y: [strain]
  - id: findley
    name: Findley creep
    formula: e0 + m*x**n
    parameters: {e0: the elastic strain, m: the coefficient, n: the exponent}
    x: [time]
    y: [strain]
    same_as: power_law_offset
  - id: avrami
    name: Avrami transformation
    formula: A*(1 - exp(-(x/tau)**n))
    parameters: {A: the final fraction, tau: the time to 63% of it, n: the Avrami exponent}
    about: [crystallisation, crystallization, crystallinity, transformed]
    same_as: weibull
    x: []
    y: []
    derive: {half-time: ec(50)}
  - id: morse
    name: Morse potential
    general_name: Asymmetric well
    formula: c + D*(1 - exp(-a*(x - m)))**2
    parameters: {c: the minimum, D: the depth, a: the reciprocal of the width,
                 m: the equilibrium distance}
    signed: [c]
    staple: true
    about: [bond, interatomic]
    x: [distance]
    y: [energy]
    shows: turn
  - id: lennard_jones
    name: Lennard-Jones potential
    general_name: Well of the powers 12 and 6
    formula: 4*eps*((s/x)**12 - (s/x)**6)
    parameters: {eps: the depth, s: the distance at which it is zero}
    about: [bond, interatomic]
    x: [distance]
    y: [energy]
  - id: birch_murnaghan
    name: Birch–Murnaghan equation of state
    formula: 1.5*B0*((V0/x)**(7/3) - (V0/x)**(5/3))*(1 + 0.75*(B1 - 4)*((V0/x)**(2/3) - 1))
    parameters: {B0: the bulk modulus, V0: the volume at no pressure, B1: the modulus's slope}
    about: [equation of state, lattice, unit cell]
    x: []
    y: [pressure, stress]

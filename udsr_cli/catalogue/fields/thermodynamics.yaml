format_version: 1
field: Thermodynamics
about: [thermodynamics, vapour, vapor, boiling, saturation pressure]
x: [temperature]
y: [pressure]
models:
  - id: antoine
    name: Antoine vapour pressure
    general_name: Rising exponential of a shifted reciprocal
    formula: A*exp(-B/(x + C))
    parameters: {A: the prefactor, B: the constant for natural logarithms, C: the shift of temperature}
    signed: [C]
    staple: true
  - id: clausius_clapeyron
    name: Clausius–Clapeyron
    formula: A*exp(-B/x)
    parameters: {A: the prefactor, B: the heat of vaporisation over R}
    staple: true
    same_as: exponential_reciprocal
    x: [absolute temperature]
    derive: {enthalpy in kJ/mol: 0.008314462618*B}
  - id: einstein_heat_capacity
    name: Einstein heat capacity
    general_name: Exponential onset with a slow approach to a level
    formula: A*(T/x)**2*exp(-T/x)/(1 - exp(-T/x))**2
    parameters: {A: the limit at high temperature, T: the Einstein temperature}
    staple: true
    y: [heat capacity]
    x: [absolute temperature]
  - id: metal_heat_capacity
    name: Electronic and lattice heat capacity
    formula: g*x + b*x**3
    parameters: {g: the Sommerfeld coefficient, b: the lattice coefficient}
    staple: true
    y: [heat capacity]
    x: [absolute temperature]
  - id: maier_kelley
    name: Maier–Kelley heat capacity
    formula: a + b*x - c/x**2
    parameters: {a: the level, b: the slope, c: the fall at low temperature}
    signed: [b, c]
    y: [heat capacity]
    x: [absolute temperature]
  - id: newton_cooling
    name: Newton's cooling
    formula: Ta + D*exp(-k*x)
    parameters: {Ta: the ambient temperature, D: the initial excess, k: the rate}
    signed: [Ta, D]
    staple: true
    about: [cooling, heating]
    x: [time]
    y: [temperature]
    same_as: exponential_offset
    derive: {half-life: log(2)/k}
  - id: boyle
    name: Boyle's law
    formula: a/x
    parameters: {a: the product of pressure and volume}
    staple: true
    about: [gas]
    x: [size]
    same_as: reciprocal

format_version: 1
field: Chemical kinetics
about: [chemical kinetics, reaction, reactant, catalysis, catalyst, degradation, decomposition,
        hydrolysis, titration]
x: [time]
y: [concentration]
models:
  - id: first_order
    name: First-order reaction
    formula: C0*exp(-k*x)
    parameters: {C0: the initial amount, k: the rate constant}
    staple: true
    same_as: exponential
    derive: {half-life: log(2)/k}
  - id: first_order_product
    name: Product of a first-order reaction
    formula: P*(1 - exp(-k*x))
    parameters: {P: the final amount, k: the rate constant}
    staple: true
    same_as: exponential_rise
    derive: {half-life: log(2)/k}
  - id: reversible_first_order
    name: First-order approach to equilibrium
    formula: Ceq + A*exp(-k*x)
    parameters: {Ceq: the amount at equilibrium, A: the initial excess, k: the rate of relaxation}
    signed: [A]
    staple: true
    same_as: exponential_offset
    derive: {half-life: log(2)/k}
  - id: second_order
    name: Second-order reaction
    formula: C0/(1 + x/t50)
    parameters: {C0: the initial amount, t50: the half-life}
    staple: true
    same_as: hyperbolic_decay
  - id: parallel_first_order
    name: Two first-order reactions in parallel
    formula: A*exp(-k1*x) + B*exp(-k2*x)
    parameters: {A: the amount in one pool, k1: its rate constant, B: the amount in the other,
                 k2: its rate constant}
    same_as: double_exponential
    derive: {first half-life: log(2)/k1, second half-life: log(2)/k2}
  - id: consecutive_reactions
    name: Intermediate of consecutive reactions
    formula: A*(exp(-k1*x) - exp(-k2*x))
    parameters: {A: the amplitude, k1: the slower rate constant, k2: the faster}
    shows: turn
    same_as: exponential_pulse
    derive: {peak: peak, peak at: peak_at}
  - id: gustafson_holden
    name: First-order in many compartments (Gustafson–Holden)
    formula: C0/(1 + x/beta)**alpha
    parameters: {C0: the initial amount, beta: the scale, alpha: the shape}
    same_as: power_law_shifted
    derive: {DT50: ec(50), DT90: ec(90)}
  - id: arrhenius
    name: Arrhenius
    formula: A*exp(-E/x)
    parameters: {A: the prefactor, E: the activation energy over R in kelvin}
    staple: true
    x: [absolute temperature]
    y: [rate]
    same_as: exponential_reciprocal
    derive: {activation energy in kJ/mol: 0.008314462618*E}
  - id: arrhenius_celsius
    name: Arrhenius, in degrees Celsius
    formula: A*exp(-E/(x + 273.15))
    parameters: {A: the prefactor, E: the activation energy over R in kelvin}
    about: [arrhenius, chemical kinetics, reaction]
    x: [Celsius temperature]
    y: [rate]
    derive: {activation energy in kJ/mol: 0.008314462618*E}
  - id: eyring
    name: Eyring
    formula: A*x*exp(-H/x)
    parameters: {A: the prefactor, H: the activation enthalpy over R in kelvin}
    x: [absolute temperature]
    y: [rate]
    derive: {activation enthalpy in kJ/mol: 0.008314462618*H}
  - id: modified_arrhenius
    name: Modified Arrhenius
    general_name: Power times an exponential of a reciprocal
    formula: A*x**n*exp(-E/x)
    parameters: {A: the prefactor, n: the exponent, E: the activation energy over R in kelvin}
    signed: [n]
    x: [absolute temperature]
    y: [rate]
    derive: {activation energy in kJ/mol: 0.008314462618*E}
  - id: henderson_hasselbalch
    name: Acid–base transition
    formula: a + (b - a)/(1 + 10**(pKa - x))
    parameters: {a: the value of the acid, b: that of the base, pKa: the midpoint}
    signed: [a, b]
    staple: true
    x: [pH]
    y: []
    about: [pH, ph, titration]
  - id: arrhenius_order
    name: Arrhenius rate with an order
    general_name: Power of one input times an exponential of another's reciprocal
    formula: A*x**n*exp(-E/z)
    parameters: {A: the prefactor, n: the order, E: the activation energy over R in kelvin}
    signed: [n, E]
    staple: true
    x: [concentration, pressure, stress]
    z: [absolute temperature]
    y: [rate, shear rate]
  - id: first_order_arrhenius
    name: First-order reaction with an Arrhenius rate
    general_name: Decay whose rate is an exponential of a reciprocal
    formula: C0*exp(-A*x*exp(-E/z))
    parameters: {C0: the initial amount, A: the prefactor, E: the activation energy over R in kelvin}
    staple: true
    z: [absolute temperature]
  - id: langmuir_hinshelwood
    name: Langmuir–Hinshelwood rate
    formula: k*x*z/(1 + Ka*x + Kb*z)**2
    parameters: {k: the rate constant, Ka: the first adsorption constant, Kb: the second}
    x: [concentration, pressure]
    z: [concentration, pressure]
    y: [rate]
  - id: arrhenius_two_orders
    name: Arrhenius rate with two orders
    general_name: Two powers times an exponential of a reciprocal
    formula: A*x**m*z**n*exp(-E/w)
    parameters: {A: the prefactor, m: the first order, n: the second, E: the activation energy over R in kelvin}
    signed: [m, n]
    x: [concentration, pressure]
    z: [concentration, pressure]
    w: [absolute temperature]
    y: [rate]

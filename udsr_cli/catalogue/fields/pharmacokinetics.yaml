format_version: 1
field: Pharmacokinetics
about: [pharmacokinetics, pk, plasma, serum, blood, drug, subject, patient, clearance, tracer]
x: [time]
y: [concentration]
models:
  - id: one_compartment_bolus
    name: One compartment, bolus
    formula: C0*exp(-ke*x)
    parameters: {C0: the initial concentration, ke: the rate of elimination}
    staple: true
    same_as: exponential
    derive: {half-life: log(2)/ke, AUC: C0/ke}
  - id: one_compartment_oral
    name: One compartment with absorption
    formula: A*(exp(-ke*x) - exp(-ka*x))
    parameters: {A: the amplitude, ke: the rate of elimination if it is the slower,
                 ka: the rate of absorption}
    staple: true
    shows: turn
    same_as: exponential_pulse
    derive: {Cmax: peak, Tmax: peak_at, AUC: "area(0, inf)", half-life: "log(2)/min(ke, ka)"}
  - id: one_compartment_lag
    name: One compartment with absorption after a lag
    formula: A*(exp(-ke*max(x - tlag, 0)) - exp(-ka*max(x - tlag, 0)))
    parameters: {A: the amplitude, ke: the rate of elimination if it is the slower,
                 ka: the rate of absorption, tlag: the lag}
    shows: turn
    derive: {Cmax: peak, Tmax: peak_at, AUC: "area(0, inf)", half-life: "log(2)/min(ke, ka)"}
  - id: one_compartment_infusion
    name: One compartment, constant infusion
    formula: Css*(1 - exp(-ke*x))
    parameters: {Css: the steady concentration, ke: the rate of elimination}
    about: [infusion]
    x: []
    y: []
    same_as: exponential_rise
    derive: {half-life: log(2)/ke}
  - id: one_compartment_stopped_infusion
    name: One compartment, an infusion that ends
    formula: Css*(1 - exp(-ke*min(x, T)))*exp(-ke*max(x - T, 0))
    parameters: {Css: the steady concentration, ke: the rate of elimination, T: its duration}
    about: [infusion]
    x: []
    y: []
    shows: turn
    derive: {half-life: log(2)/ke}
  - id: two_compartments_bolus
    name: Two compartments, bolus
    formula: A*exp(-alpha*x) + B*exp(-beta*x)
    parameters: {A: the amplitude of one phase, alpha: its rate, B: the amplitude of the other,
                 beta: its rate}
    staple: true
    same_as: double_exponential
    derive: {terminal half-life: "log(2)/min(alpha, beta)", AUC: A/alpha + B/beta}
  - id: two_compartments_oral
    name: Two compartments with absorption
    general_name: Exponential rise with a double exponential fall
    formula: A*exp(-alpha*x) + B*exp(-beta*x) - (A + B)*exp(-ka*x)
    parameters: {A: the amplitude of one phase, alpha: its rate, B: the amplitude of the other,
                 beta: its rate, ka: the rate of absorption if it is the fastest}
    shows: turn
    derive: {Cmax: peak, Tmax: peak_at, AUC: "area(0, inf)"}
  - id: three_compartments_bolus
    name: Three compartments, bolus
    formula: A*exp(-alpha*x) + B*exp(-beta*x) + C*exp(-delta*x)
    parameters: {A: the amplitude of one phase, alpha: its rate, B: that of a second,
                 beta: its rate, C: that of a third, delta: its rate}
    derive: {AUC: A/alpha + B/beta + C/delta}
  - id: one_compartment_oral_dose
    name: One compartment with absorption, in proportion to the dose
    formula: A*z*(exp(-ke*x) - exp(-ka*x))
    parameters: {A: the amplitude for a unit of dose,
                 ke: the rate of elimination if it is the slower, ka: the rate of absorption}
    staple: true
    z: [dose]
  - id: korsmeyer_peppas
    name: Korsmeyer–Peppas release
    formula: k*x**n
    parameters: {k: the release constant, n: the release exponent}
    about: [dissolution, release, released]
    same_as: power_law
    x: []
    y: []

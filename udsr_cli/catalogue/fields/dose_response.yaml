format_version: 1
field: Dose–response
about: [dose, inhibitor, agonist, drug, bioassay, assay, toxicity, toxicology, ecotoxicology, pharmacology,
        pharmacodynamics, herbicide, insecticide, fungicide, pesticide, potency, ec50, ic50, ld50,
        elisa, immunoassay, standard curve]
x: [dose, concentration]
# The doses may hold controls at zero.
models:
  - id: log_logistic_4
    name: Four-parameter log-logistic
    formula: d + (a - d)/(1 + (x/K)**h)
    parameters: {a: the response of the controls, d: the response at high doses, K: the EC50,
                 h: the Hill slope}
    signed: [a, d]
    staple: true
    aliases: [4PL, LL.4, IC50]
    same_as: log_sigmoid
    derive: {EC50: ec(50)}
  - id: log_logistic_3
    name: Three-parameter log-logistic
    formula: a/(1 + (x/K)**h)
    parameters: {a: the response of the controls, K: the EC50, h: the Hill slope}
    staple: true
    same_as: log_sigmoid_falling
    derive: {EC50: ec(50)}
  - id: hill
    name: Hill
    formula: Emax*x**h/(K**h + x**h)
    parameters: {Emax: the largest effect, K: the EC50, h: the Hill slope}
    staple: true
    same_as: log_sigmoid_rising
    derive: {EC50: ec(50)}
  - id: emax
    name: Emax
    formula: E0 + Emax*x/(K + x)
    parameters: {E0: the response of the controls, Emax: the largest effect, K: the EC50}
    signed: [E0, Emax]
    same_as: hyperbola_offset
    derive: {EC50: ec(50)}
  - id: log_logistic_5
    name: Five-parameter log-logistic
    general_name: Asymmetric log-logistic
    formula: d + (a - d)/(1 + (x/K)**h)**g
    parameters: {a: the response of the controls, d: the response at high doses, K: the scale,
                 h: the steepness, g: the asymmetry}
    signed: [a, d]
    aliases: [5PL, LL.5]
    derive: {EC50: ec(50)}
  - id: weibull_4
    name: Four-parameter Weibull
    general_name: Stretched exponential with baseline
    formula: d + (a - d)*exp(-(x/K)**h)
    parameters: {a: the response of the controls, d: the response at high doses,
                 K: the dose for 63% of the effect, h: the steepness}
    signed: [a, d]
    derive: {EC50: ec(50)}
  - id: weibull_4_type_2
    name: Four-parameter Weibull of the second type
    formula: a + (d - a)*exp(-(K/x)**h)
    parameters: {a: the response of the controls, d: the response at high doses,
                 K: the dose for 37% of the effect, h: the steepness}
    signed: [a, d]
    derive: {EC50: ec(50)}
  - id: brain_cousens
    name: Brain–Cousens hormesis
    general_name: Linear rise with log-logistic fall
    formula: (a + f*x)/(1 + (x/K)**h)
    parameters: {a: the response of the controls, f: the stimulation, K: the scale of inhibition,
                 h: the steepness}
    staple: true
    shows: turn
    derive: {EC50: ec(50), greatest response: peak, its dose: peak_at}
  - id: brain_cousens_5
    name: Brain–Cousens hormesis with a lower limit
    formula: d + (a - d + f*x)/(1 + (x/K)**h)
    parameters: {a: the response of the controls, d: the lower limit, f: the stimulation,
                 K: the scale of inhibition, h: the steepness}
    signed: [d]
    shows: turn
    derive: {EC50: ec(50), greatest response: peak, its dose: peak_at}
  - id: biphasic
    name: Two-site dose–response
    formula: a + E1*x/(K1 + x) + E2*x/(K2 + x)
    parameters: {a: the response of the controls, E1: the first effect, K1: its EC50,
                 E2: the second effect, K2: its EC50}
    signed: [a, E1, E2]
    derive: {EC50: ec(50)}
  - id: logistic_4
    name: Four-parameter logistic in the log dose
    formula: d + (a - d)/(1 + exp((x - m)/s))
    parameters: {a: the response at low doses, d: the response at high doses, m: the log EC50,
                 s: the width}
    signed: [a, d, m]
    staple: true
    x: [log dose, log concentration, ln dose, ln concentration, log2 dose, log2 concentration]
    same_as: logistic_offset

  # Proportions
  - id: log_logistic_2
    name: Log-logistic for a proportion
    formula: x**h/(K**h + x**h)
    parameters: {K: the ED50, h: the slope}
    staple: true
    y: [proportion]
    derive: {ED50: ec(50), ED90: ec(90)}
  - id: log_logistic_2_falling
    name: Log-logistic for survival
    formula: 1/(1 + (x/K)**h)
    parameters: {K: the ED50, h: the slope}
    staple: true
    y: [proportion]
    derive: {ED50: ec(50), ED90: ec(90)}
  - id: log_logistic_abbott
    name: Log-logistic with a natural response
    formula: 1 - (1 - c)/(1 + (x/K)**h)
    parameters: {c: the proportion among the controls, K: the ED50, h: the slope}
    staple: true
    y: [proportion]
    derive: {ED50: ec(50), ED90: ec(90)}
  - id: one_hit
    name: One hit
    formula: 1 - exp(-k*x)
    parameters: {k: the risk for a unit of dose}
    y: [proportion]
    derive: {ED50: ec(50), ED90: ec(90)}
  - id: log_probit
    name: Log-probit for a proportion
    formula: (1 + erf(log(x/K)/(s*sqrt(2))))/2
    parameters: {K: the ED50, s: the deviation of the tolerances' natural logarithms}
    y: [proportion]
    derive: {ED50: ec(50), ED90: ec(90)}
  - id: weibull_2
    name: Weibull for a proportion
    formula: 1 - exp(-(x/K)**h)
    parameters: {K: the dose for 63%, h: the shape}
    y: [proportion]
    derive: {ED50: ec(50), ED90: ec(90)}
  - id: beta_poisson
    name: Beta-Poisson infection
    formula: 1 - (1 + x/b)**(-a)
    parameters: {b: the scale, a: the heterogeneity}
    y: [proportion]
    derive: {ED50: ec(50), ED90: ec(90)}
  - id: logit
    name: Logit in the log dose
    formula: 1/(1 + exp(-b*(x - m)))
    parameters: {b: the slope, m: the log ED50}
    signed: [b, m]
    staple: true
    x: [log dose, log concentration, ln dose, ln concentration, log2 dose, log2 concentration]
    y: [proportion]
    derive: {log ED50: x_at(0.5), log ED90: x_at(0.9)}
  - id: probit
    name: Probit in the log dose
    formula: (1 + erf((x - m)/(s*sqrt(2))))/2
    parameters: {m: the log ED50, s: the deviation of the tolerances}
    signed: [m, s]
    x: [log dose, log concentration, ln dose, ln concentration, log2 dose, log2 concentration]
    y: [proportion]
    derive: {log ED50: x_at(0.5), log ED90: x_at(0.9)}
  - id: linear_quadratic
    name: Linear-quadratic survival
    general_name: Exponential of a falling quadratic
    formula: S0*exp(-alpha*x - beta*x**2)
    parameters: {S0: the survival of the controls, alpha: the linear sensitivity,
                 beta: the quadratic sensitivity}
    about: [radiation, radiobiology, clonogenic]
    x: [dose]
    y: [proportion]
    derive: {alpha/beta: alpha/beta}

format_version: 1
field: Thermal biology
about: [thermal performance, thermal biology, development, insect, respiration, growth rate]
x: [temperature]
y: [growth rate, rate, photosynthesis]
models:
  - id: briere
    name: Brière development rate
    general_name: Skewed optimum between two limits
    formula: a*x*(max(x, T0) - T0)*sqrt(Tm - min(x, Tm))
    parameters: {a: the coefficient, T0: the lower threshold, Tm: the upper threshold}
    signed: [T0]
    staple: true
    shows: turn
    derive: {optimum: peak_at, greatest rate: peak}
  - id: cardinal_temperature
    name: Cardinal temperatures (Rosso)
    formula: mu*(x - Tmax)*(x - Tmin)**2/((Topt - Tmin)*((Topt - Tmin)*(x - Topt)
             - (Topt - Tmax)*(Topt + Tmin - 2*x)))
    general_name: Optimum between a soft and a sharp limit
    parameters: {mu: the optimal rate, Tmin: the lowest temperature, Topt: the optimum,
                 Tmax: the highest}
    signed: [Tmin]
    staple: true
    shows: turn
  - id: ratkowsky
    name: Ratkowsky square root
    general_name: Line cut off by an exponential
    formula: b*(x - Tmin)*(1 - exp(c*(x - Tmax)))
    aliases: [square root model]
    parameters: {b: the slope of the rate's root, Tmin: the lowest temperature,
                 c: the sharpness of the fall, Tmax: the highest temperature}
    signed: [Tmin]
    staple: true
    shows: turn
    derive: {optimum: peak_at, greatest rate: peak}
  - id: ratkowsky_squared
    name: Ratkowsky
    general_name: Parabola cut off by an exponential
    formula: a*((max(x, Tmin) - Tmin)*(1 - exp(c*(min(x, Tmax) - Tmax))))**2
    parameters: {a: the coefficient, Tmin: the lowest temperature, c: the sharpness of the fall,
                 Tmax: the highest temperature}
    signed: [Tmin]
    shows: turn
    derive: {optimum: peak_at, greatest rate: peak}
  - id: norberg
    name: Norberg thermal niche
    general_name: Parabola times an exponential
    formula: a*exp(b*x)*(x - Tmin)*(Tmax - x)
    parameters: {a: the coefficient, b: the rate of the envelope, Tmin: the lowest temperature,
                 Tmax: the highest}
    signed: [Tmin]
    shows: turn
    derive: {optimum: peak_at, greatest rate: peak}
  - id: sharpe_schoolfield
    name: Sharpe–Schoolfield
    formula: r*exp(E/Th - E/x)/(1 + exp(H/Th - H/x))
    parameters: {r: the rate at Th without inactivation, E: the activation energy over R in kelvin,
                 Th: the temperature of half inactivation, H: its energy over R}
    x: [absolute temperature]
    shows: turn
    derive: {optimum: peak_at, greatest rate: peak}
  - id: q10
    name: Q10 response
    formula: R0*Q10**(x/10)
    parameters: {R0: the rate at zero degrees, Q10: the factor for ten degrees}
    staple: true
    same_as: exponential_growth
    y: [growth rate, photosynthesis]

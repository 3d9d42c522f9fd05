format_version: 1
field: Earth science
about: [hydrology, geology, geophysics, river, soil water, infiltration, aftershock, seismic,
        climate, seasonal]
models:
  - id: van_genuchten
    name: Van Genuchten water retention
    general_name: Plateau, then a power law towards a level
    formula: r + (s - r)/(1 + (a*x)**n)**(1 - 1/n)
    parameters: {r: the residual content, s: the saturated content,
                 a: the reciprocal of the entry suction, n: the pore-size index}
    staple: true
    x: [suction, pressure, stage]
    y: [moisture]
  - id: philip
    name: Philip infiltration
    general_name: Square root plus a line
    formula: S*sqrt(x) + A*x
    parameters: {S: the sorptivity, A: the steady rate}
    signed: [A]
    x: [time]
    y: [infiltration]
  - id: horton
    name: Horton infiltration
    formula: fc + D*exp(-k*x)
    parameters: {fc: the final rate, D: the initial excess, k: its rate of decay}
    x: [time]
    y: [infiltration]
    same_as: exponential_offset
  - id: rating_curve
    name: Rating curve
    formula: C*(x - h0)**b
    parameters: {C: the coefficient, h0: the stage of no flow, b: the exponent}
    signed: [h0]
    staple: true
    x: [stage, distance]
    y: [discharge]
    same_as: power_law_threshold
  - id: omori
    name: Omori's aftershock decay
    formula: K/(1 + x/c)**p
    parameters: {K: the initial rate, c: the delay, p: the exponent}
    x: [time]
    y: [aftershocks]
    same_as: power_law_shifted
  - id: spherical_variogram
    name: Spherical variogram
    formula: c0 + c1*(1.5*min(x/r, 1) - 0.5*min(x/r, 1)**3)
    parameters: {c0: the nugget, c1: the partial sill, r: the range}
    staple: true
    x: [distance]
    y: [semivariance]
  - id: exponential_variogram
    name: Exponential variogram
    formula: c0 + c1*(1 - exp(-x/r))
    parameters: {c0: the nugget, c1: the partial sill, r: the correlation length}
    staple: true
    x: [distance]
    y: [semivariance]
    same_as: exponential_offset
  - id: annual_cycle_months
    name: Annual cycle, in months
    field: Seasons and rhythms
    formula: c + A*cos(2*pi*(x - m)/12)
    parameters: {c: the mean, A: the amplitude, m: the month of the maximum}
    signed: [c, m]
    staple: true
    x: [month]
    shows: cycle
    about: [month, seasonal, climate]
  - id: annual_cycle_days
    name: Annual cycle, in days
    field: Seasons and rhythms
    formula: c + A*cos(2*pi*(x - m)/365.25)
    parameters: {c: the mean, A: the amplitude, m: the day of the maximum}
    signed: [c, m]
    staple: true
    x: [day of the year]
    shows: cycle
    about: [day of year, day of the year, doy, julian day, seasonal, climate]
  - id: daily_cycle
    name: Daily cycle, in hours
    field: Seasons and rhythms
    formula: c + A*cos(2*pi*(x - m)/24)
    parameters: {c: the mean, A: the amplitude, m: the hour of the maximum}
    signed: [c, m]
    about: [circadian, diurnal, cosinor, time of day, zeitgeber]
    x: [hour]
    shows: cycle

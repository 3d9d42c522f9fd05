# The shapes that belong to no field. docs/catalogue.md has the format.
# Each keeps its form when an input or the target changes units, and has no redundant parameter.
format_version: 1
models:
  # Polynomials
  - id: constant
    name: Constant
    formula: c
    parameters: {c: the level}
    signed: [c]
    part: background
  - id: proportional
    name: Proportional
    formula: a*x
    parameters: {a: the slope}
    signed: [a]
    staple: true
  - id: line
    name: Line
    formula: a + b*x
    parameters: {a: the intercept, b: the slope}
    signed: [a, b]
    staple: true
    part: background
  - id: quadratic
    name: Quadratic
    formula: a + b*x + c*x**2
    parameters: {a: the intercept, b: the slope at zero, c: half of the curvature}
    signed: [a, b, c]
    staple: true
    empirical: true
    part: background
  - id: quadratic_through_origin
    name: Quadratic through the origin
    formula: a*x + b*x**2
    parameters: {a: the slope at zero, b: half of the curvature}
    signed: [a, b]
  - id: cubic
    name: Cubic
    formula: a + b*x + c*x**2 + d*x**3
    parameters: {a: the intercept, b: the slope at zero, c: the quadratic term, d: the cubic term}
    signed: [a, b, c, d]
    empirical: true

  # Powers and logarithms
  - id: power_law
    name: Power law
    formula: a*x**b
    parameters: {a: the value at one, b: the exponent}
    signed: [a, b]
    staple: true
    x: [size, distance, rank, speed]
  - id: power_law_offset
    name: Power law with offset
    formula: c + a*x**b
    parameters: {c: the offset, a: the coefficient, b: the exponent}
    signed: [c, a, b]
    staple: true
  - id: power_law_threshold
    name: Power law above a threshold
    formula: a*(x - x0)**b
    parameters: {a: the coefficient, x0: the threshold, b: the exponent}
    signed: [x0]
  - id: power_law_critical
    name: Power law below a critical point
    formula: a*(xc - x)**b
    parameters: {a: the amplitude, xc: the critical point, b: the critical exponent}
    signed: [b]
  - id: power_law_cutoff
    name: Power law with exponential cutoff
    formula: A*x**(-p)*exp(-x/c)
    parameters: {A: the amplitude, p: the exponent, c: the cutoff}
  - id: power_law_shifted
    name: Shifted power decay
    formula: A/(1 + x/c)**p
    parameters: {A: the value at zero, c: the delay, p: the exponent}
  - id: power_law_broken
    name: Smoothly broken power law
    formula: A/((x/b)**p + (x/b)**q)
    parameters: {A: twice the value at the break, b: the break, p: one index of the fall,
                 q: the other}
    signed: [p]
  - id: square_root
    name: Square root with offset
    formula: a + b*sqrt(x)
    parameters: {a: the value at zero, b: the coefficient}
    signed: [a, b]
  - id: logarithmic
    name: Logarithmic
    formula: a + b*log(x)
    parameters: {a: the value at one, b: the change per e-fold of the input}
    signed: [a, b]
    staple: true
  - id: logarithmic_rise
    name: Logarithmic rise from zero
    formula: a*log(1 + k*x)
    parameters: {a: the late change per e-fold of the input, k: the reciprocal of the scale}
    signed: [a]
  - id: reciprocal
    name: Reciprocal
    formula: a/x
    parameters: {a: the product of input and target}
    signed: [a]
  - id: reciprocal_offset
    name: Reciprocal with offset
    formula: a + b/x
    parameters: {a: the limit at large input, b: the coefficient}
    signed: [a, b]
    staple: true
  - id: reciprocal_shifted
    name: Reciprocal above a threshold
    formula: C/(x - x0)
    parameters: {C: the coefficient, x0: the input at which it diverges}
  - id: quadrature
    name: Addition in quadrature
    formula: sqrt(a**2 + (b*x)**2)
    parameters: {a: the value at zero, b: the final slope}

  # Exponentials
  - id: exponential
    name: Exponential decay
    formula: A*exp(-k*x)
    parameters: {A: the value at zero, k: the rate}
    signed: [A]
    staple: true
    x: [time]
    part: decay
    derive: {half-life: log(2)/k}
  - id: exponential_offset
    name: Exponential approach to a level
    formula: c + A*exp(-k*x)
    parameters: {c: the final level, A: the distance from it at zero, k: the rate}
    signed: [c, A]
    staple: true
    x: [time]
    derive: {half-life: log(2)/k}
  - id: exponential_rise
    name: Exponential rise from zero
    formula: A*(1 - exp(-k*x))
    parameters: {A: the final level, k: the rate}
    signed: [A]
    staple: true
    x: [time]
    derive: {half-time: log(2)/k}
  - id: exponential_rise_line
    name: Exponential rise with a linear part
    formula: A*(1 - exp(-k*x)) + v*x
    parameters: {A: the size of the rise, k: its rate, v: the steady slope}
    signed: [A]
  - id: exponential_growth
    name: Exponential growth
    formula: A*exp(k*x)
    parameters: {A: the value at zero, k: the rate}
    signed: [A]
    staple: true
    x: [time]
    part: growth
    derive: {doubling: log(2)/k}
  - id: exponential_growth_offset
    name: Exponential growth with offset
    formula: c + A*exp(k*x)
    parameters: {c: the offset, A: the distance from it at zero, k: the rate}
    signed: [c, A]
    derive: {doubling: log(2)/k}
  - id: double_exponential
    name: Double exponential decay
    formula: A*exp(-k1*x) + B*exp(-k2*x)
    parameters: {A: the first amplitude, k1: its rate, B: the second amplitude, k2: its rate}
    staple: true
    x: [time]
    aliases: [biexponential]
    derive: {first half-life: log(2)/k1, second half-life: log(2)/k2}
  - id: double_exponential_offset
    name: Double exponential with baseline
    formula: c + A*exp(-k1*x) + B*exp(-k2*x)
    parameters: {c: the final level, A: the first amplitude, k1: its rate, B: the second amplitude,
                 k2: its rate}
    signed: [c, A, B]
    x: [time]
    derive: {first half-life: log(2)/k1, second half-life: log(2)/k2}
  - id: stretched_exponential
    name: Stretched exponential
    formula: A*exp(-(x/tau)**b)
    parameters: {A: the value at zero, tau: the scale, b: the stretching exponent}
    x: [time]
  - id: exponential_reciprocal
    name: Rising exponential of a reciprocal
    formula: A*exp(-b/x)
    parameters: {A: the limit at large input, b: the scale}
    staple: true
    x: [temperature]
  - id: exponential_reciprocal_falling
    name: Falling exponential of a reciprocal
    formula: A*exp(b/x)
    parameters: {A: the limit at large input, b: the scale}
    x: [temperature]

  # Saturation
  - id: hyperbola
    name: Saturating hyperbola
    formula: A*x/(K + x)
    parameters: {A: the limit, K: the input at half of the limit}
    staple: true
    x: [concentration]
  - id: hyperbola_offset
    name: Saturating hyperbola with baseline
    formula: c + A*x/(K + x)
    parameters: {c: the baseline, A: the full change, K: the input at half of the change}
    signed: [c, A]
  - id: hyperbola_line
    name: Saturating hyperbola with a linear part
    formula: A*x/(K + x) + s*x
    parameters: {A: the limit of the hyperbola, K: the input at half of it, s: the steady slope}
  - id: hyperbolic_decay
    name: Hyperbolic decay
    formula: A/(1 + k*x)
    parameters: {A: the value at zero, k: the reciprocal of the input that halves it}
  - id: hyperbolic_tangent
    name: Hyperbolic tangent
    formula: A*tanh(x/K)
    parameters: {A: the limit, K: the input at which the initial slope reaches the limit}

  # Sigmoids
  - id: logistic
    name: Logistic
    formula: K/(1 + exp(-r*(x - m)))
    parameters: {K: the limit, r: the rate, m: the midpoint}
    signed: [m]
    staple: true
    x: [time]
  - id: logistic_falling
    name: Falling logistic
    formula: K/(1 + exp(r*(x - m)))
    parameters: {K: the level on the left, r: the rate, m: the midpoint}
    signed: [m]
  - id: logistic_offset
    name: Logistic with baseline
    formula: c + A/(1 + exp(-(x - m)/s))
    parameters: {c: the level on the left, A: the step, m: the midpoint, s: the width}
    signed: [c, A, m]
    staple: true
    aliases: [Boltzmann sigmoid]
  - id: gompertz
    name: Gompertz
    formula: A*exp(-exp(-k*(x - m)))
    parameters: {A: the final level, k: the rate, m: the inflection point}
    signed: [m]
    staple: true
    x: [time]
  - id: gompertz_offset
    name: Gompertz with baseline
    formula: c + A*exp(-exp(-k*(x - m)))
    parameters: {c: the baseline, A: the rise, k: the rate, m: the inflection point}
    signed: [c, A, m]
  - id: error_function
    name: Error-function step
    formula: c + A*erf((x - m)/s)
    parameters: {c: the middle level, A: half of the step, m: the midpoint, s: the width}
    signed: [c, A, m]
  - id: weibull
    name: Weibull rise
    formula: A*(1 - exp(-(x/s)**n))
    parameters: {A: the final level, s: the scale, n: the shape}
    x: [time]
  - id: log_sigmoid
    name: Log-logistic with baseline
    formula: d + (a - d)/(1 + (x/K)**h)
    parameters: {a: the value at zero, d: the final level, K: the midpoint, h: the steepness}
    signed: [a, d]
    staple: true
    x: [concentration, dose]
  - id: log_sigmoid_rising
    name: Log-logistic rise from zero
    formula: A*x**h/(K**h + x**h)
    parameters: {A: the limit, K: the input at half of the limit, h: the steepness}
    staple: true
    x: [concentration, dose]
  - id: log_sigmoid_falling
    name: Log-logistic fall to zero
    formula: A/(1 + (x/K)**h)
    parameters: {A: the value at zero, K: the input that halves it, h: the steepness}
    x: [concentration, dose]
  - id: softplus
    name: Exponential, then linear
    formula: a*log(1 + exp(r*(x - m)))
    parameters: {a: the final slope over the rate, r: the early rate, m: the lag}
    signed: [m]

  # Joined segments
  - id: hinge
    name: Change of slope
    formula: d*max(x - m, 0)
    parameters: {d: the change of slope, m: the break}
    signed: [d, m]
    shows: onset
    part: segment
  - id: linear_plateau
    name: Line, then a plateau
    formula: a + b*min(x, m)
    parameters: {a: the intercept, b: the slope, m: the break}
    signed: [a, b, m]

  # Peaks and pulses
  - id: gaussian
    name: Gaussian peak
    formula: A*exp(-(x - m)**2/(2*s**2))
    parameters: {A: the height, m: the centre, s: the standard deviation}
    signed: [m]
    staple: true
    x: &axes [wavelength, spectral position, energy, angle, frequency, distance]
    y: [signal]
    shows: peak
    part: peak
    derive: {FWHM: sqrt(8*log(2))*abs(s), area: sqrt(2*pi)*A*abs(s)}
  - id: gaussian_offset
    name: Gaussian peak with baseline
    formula: c + A*exp(-(x - m)**2/(2*s**2))
    parameters: {c: the baseline, A: the height, m: the centre, s: the standard deviation}
    signed: [c, A, m]
    staple: true
    x: *axes
    y: [signal]
    shows: peak
    derive: {FWHM: sqrt(8*log(2))*abs(s), area: sqrt(2*pi)*A*abs(s)}
  - id: lorentzian
    name: Lorentzian peak
    formula: A/(1 + ((x - m)/g)**2)
    parameters: {A: the height, m: the centre, g: the half width}
    signed: [m]
    x: *axes
    y: [signal]
    shows: peak
    part: peak
    derive: {FWHM: 2*abs(g), area: pi*A*abs(g)}
  - id: lorentzian_offset
    name: Lorentzian peak with baseline
    formula: c + A/(1 + ((x - m)/g)**2)
    parameters: {c: the baseline, A: the height, m: the centre, g: the half width}
    signed: [c, A, m]
    x: *axes
    y: [signal]
    shows: peak
    derive: {FWHM: 2*abs(g), area: pi*A*abs(g)}
  - id: pseudo_voigt
    name: Pseudo-Voigt peak
    formula: A*(eta/(1 + ((x - m)/g)**2) + (1 - eta)*0.5**((x - m)/g)**2)
    parameters: {A: the height, m: the centre, g: the half width, eta: the Lorentzian share}
    signed: [m]
    x: *axes
    y: [signal]
    shows: peak
    part: peak
    derive: {FWHM: 2*abs(g), area: A*abs(g)*(eta*pi + (1 - eta)*sqrt(pi/log(2)))}
  - id: log_normal
    name: Log-normal peak
    formula: A*exp(-log(x/m)**2/(2*s**2))
    parameters: {A: the height, m: the mode, s: the width in logarithms}
    shows: turn
    derive: {peak at: peak_at, FWHM: fwhm}
  - id: logistic_peak
    name: Logistic peak
    formula: A*exp(-(x - m)/s)/(1 + exp(-(x - m)/s))**2
    parameters: {A: four times the height, m: the centre, s: the width}
    signed: [m]
    shows: peak
    derive: {peak at: peak_at, FWHM: fwhm}
  - id: gumbel_peak
    name: Gumbel peak
    formula: A*exp(-(x - m)/s - exp(-(x - m)/s))
    parameters: {A: e times the height, m: the mode, s: the width}
    signed: [m]
    shows: peak
    derive: {peak at: peak_at, FWHM: fwhm}
  - id: alpha_pulse
    name: Linear rise with exponential fall
    formula: a*x*exp(-b*x)
    parameters: {a: the initial slope, b: the reciprocal of the input at the peak}
    shows: turn
    derive: {peak: peak, peak at: peak_at}
  - id: gamma_pulse
    name: Gamma pulse
    formula: A*x**p*exp(-k*x)
    parameters: {A: the amplitude, p: the exponent of the rise, k: the rate of the fall}
    x: [time]
    shows: turn
    derive: {peak: peak, peak at: peak_at}
  - id: weibull_pulse
    name: Weibull pulse
    formula: A*(x/s)**(n - 1)*exp(-(x/s)**n)
    parameters: {A: the amplitude, s: the scale, n: the shape}
    shows: turn
    derive: {peak: peak, peak at: peak_at}
  - id: exponential_pulse
    name: Difference of two exponentials
    formula: A*(exp(-k1*x) - exp(-k2*x))
    parameters: {A: the amplitude, k1: the rate of the fall, k2: the rate of the rise}
    staple: true
    x: [time]
    shows: turn
    derive: {peak: peak, peak at: peak_at}
  - id: asymmetric_pulse
    name: Logistic rise with exponential fall
    formula: A*exp(-(x - m)/tf)/(1 + exp(-(x - m)/tr))
    parameters: {A: the amplitude, m: the middle of the rise, tf: the scale of the fall,
                 tr: that of the rise}
    signed: [m]
    shows: peak
    derive: {peak at: peak_at, FWHM: fwhm}
  - id: asymmetric_pulse_offset
    name: Logistic rise with exponential fall, on a baseline
    formula: c + A*exp(-(x - m)/tf)/(1 + exp(-(x - m)/tr))
    parameters: {c: the baseline, A: the amplitude, m: the middle of the rise,
                 tf: the scale of the fall, tr: that of the rise}
    signed: [c, m]
    shows: peak
    derive: {peak at: peak_at, FWHM: fwhm}

  # Oscillations
  - id: sinusoid
    name: Sinusoid
    formula: A*sin(omega*x + phi)
    parameters: {A: the amplitude, omega: the angular frequency, phi: the phase}
    signed: [phi]
    shows: cycle
    part: oscillation
    derive: {period: 2*pi/abs(omega)}
  - id: sinusoid_offset
    name: Sinusoid about a mean
    formula: c + A*sin(omega*x + phi)
    parameters: {c: the mean, A: the amplitude, omega: the angular frequency, phi: the phase}
    signed: [c, phi]
    staple: true
    x: [time, angle]
    shows: cycle
    derive: {period: 2*pi/abs(omega)}
  - id: damped_sinusoid
    name: Damped oscillation
    formula: A*sin(omega*x + phi)*exp(-k*x)
    parameters: {A: the amplitude at zero, omega: the angular frequency, phi: the phase,
                 k: the damping rate}
    signed: [phi]
    x: [time]
    shows: cycle
    part: oscillation
    derive: {period: 2*pi/abs(omega), Q: abs(omega)/(2*k)}
  - id: damped_sinusoid_offset
    name: Damped oscillation about a level
    formula: c + A*sin(omega*x + phi)*exp(-k*x)
    parameters: {c: the level at rest, A: the amplitude at zero, omega: the angular frequency,
                 phi: the phase, k: the damping rate}
    signed: [c, phi]
    x: [time]
    shows: cycle
    derive: {period: 2*pi/abs(omega), Q: abs(omega)/(2*k)}

  # Two inputs
  - id: plane
    name: Plane
    formula: a + b*x + c*z
    parameters: {a: the intercept, b: the first slope, c: the second slope}
    signed: [a, b, c]
    staple: true
  - id: plane_interaction
    name: Plane with interaction
    formula: a + b*x + c*z + d*x*z
    parameters: {a: the intercept, b: the first slope, c: the second slope, d: the interaction}
    signed: [a, b, c, d]
    empirical: true
  - id: response_surface
    name: Quadratic response surface
    formula: a + b*x + c*z + d*x*z + f*x**2 + g*z**2
    parameters: {a: the intercept, b: the first slope, c: the second slope, d: the interaction,
                 f: the first quadratic term, g: the second quadratic term}
    signed: [a, b, c, d, f, g]
    empirical: true
  - id: product
    name: Proportional to a product
    formula: a*x*z
    parameters: {a: the coefficient}
    signed: [a]
    x: [size]
    z: [size]
  - id: two_powers
    name: Product of two powers
    formula: a*x**b*z**c
    parameters: {a: the coefficient, b: the first exponent, c: the second exponent}
    signed: [a, b, c]
    staple: true
    x: [size]
    z: [size]
  - id: sum_of_two_powers
    name: Sum of two powers with offset
    formula: c + a*x**p + b*z**q
    parameters: {c: the offset, a: the first coefficient, p: its exponent,
                 b: the second coefficient, q: its exponent}
    signed: [c, a, p, b, q]
  - id: exponential_plane
    name: Exponential in two inputs
    formula: A*exp(b*x + c*z)
    parameters: {A: the value at zero, b: the first rate, c: the second rate}
    signed: [b, c]
  - id: power_exponential
    name: Power law times exponential
    formula: A*x**n*exp(k*z)
    parameters: {A: the coefficient, n: the exponent, k: the rate}
    signed: [n, k]
  - id: logistic_plane
    name: Logistic in two inputs
    formula: K/(1 + exp(-(a + b*x + c*z)))
    parameters: {K: the limit, a: the log-odds at zero, b: their first slope, c: their second slope}
    signed: [a, b, c]

  # Three inputs
  - id: linear_3
    name: Linear in three inputs
    formula: a + b*x + c*z + d*w
    parameters: {a: the intercept, b: the first slope, c: the second slope, d: the third slope}
    signed: [a, b, c, d]
  - id: three_powers
    name: Product of three powers
    formula: a*x**b*z**c*w**d
    parameters: {a: the coefficient, b: the first exponent, c: the second exponent,
                 d: the third exponent}
    signed: [a, b, c, d]
    staple: true

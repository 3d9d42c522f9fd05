# The standard models that scientists fit to short measured tables. Each entry has:
#   name        what the model is called, with other fields' names for the same curve in brackets
#   formula     in the inputs x, or x and z, or x, z and w; every other name is a parameter
#   parameters  the meaning of each parameter
#   signed      the parameters that may have either sign; all others are positive
#   staple      true for the models that most fields try first
# A model keeps its form when an input or the target changes units, and has no redundant parameter.

format_version: 1
models:
  # Basic
  - name: Proportional
    formula: a*x
    parameters: {a: the slope}
    signed: [a]
    staple: true
  - name: Line
    formula: a + b*x
    parameters: {a: the intercept, b: the slope}
    signed: [a, b]
    staple: true
  - name: Quadratic
    formula: a + b*x + c*x**2
    parameters: {a: the intercept, b: the slope at zero, c: half of the curvature}
    signed: [a, b, c]
    staple: true
  - name: Quadratic through the origin
    formula: a*x + b*x**2
    parameters: {a: the slope at zero, b: half of the curvature}
    signed: [a, b]
  - name: Cubic
    formula: a + b*x + c*x**2 + d*x**3
    parameters: {a: the intercept, b: the slope at zero, c: the quadratic term, d: the cubic term}
    signed: [a, b, c, d]
  - name: Power law (allometry, Freundlich)
    formula: a*x**b
    parameters: {a: the value at one, b: the exponent}
    signed: [a, b]
    staple: true
  - name: Power law with offset (Herschel–Bulkley, Ludwik)
    formula: c + a*x**b
    parameters: {c: the offset, a: the coefficient, b: the exponent}
    signed: [c, a, b]
    staple: true
  - name: Power law above a threshold (rating curve)
    formula: a*(x - x0)**b
    parameters: {a: the coefficient, x0: the threshold, b: the exponent}
    signed: [x0]
  - name: Power law below a critical point
    formula: a*(xc - x)**b
    parameters: {a: the amplitude, xc: the critical point, b: the critical exponent}
    signed: [b]
  - name: Square root with offset (Kohlrausch)
    formula: a + b*sqrt(x)
    parameters: {a: the value at zero, b: the coefficient}
    signed: [a, b]
  - name: Logarithmic (Nernst, Tafel, Fechner)
    formula: a + b*log(x)
    parameters: {a: the value at one, b: the change per e-fold of the input}
    signed: [a, b]
    staple: true
  - name: Reciprocal (Boyle)
    formula: a/x
    parameters: {a: the product of input and target}
    signed: [a]
  - name: Reciprocal with offset (Lineweaver–Burk)
    formula: a + b/x
    parameters: {a: the limit at large input, b: the coefficient}
    signed: [a, b]
    staple: true
  - name: Exponential growth
    formula: A*exp(k*x)
    parameters: {A: the value at zero, k: the rate}
    signed: [A]
    staple: true
  - name: Exponential growth with offset (Gompertz–Makeham)
    formula: c + A*exp(k*x)
    parameters: {c: the offset, A: the distance from it at zero, k: the rate}
    signed: [c, A]

  # Saturation
  - name: Michaelis–Menten (Langmuir, Monod)
    formula: Vmax*x/(K + x)
    parameters: {Vmax: the limit at saturation, K: the input at half of the limit}
    staple: true
  - name: Hyperbola with baseline (Emax)
    formula: E0 + Emax*x/(K + x)
    parameters: {E0: the baseline, Emax: the largest effect, K: the input at half of the effect}
    signed: [E0, Emax]
  - name: Exponential rise from zero (first-order uptake)
    formula: A*(1 - exp(-k*x))
    parameters: {A: the final level, k: the rate}
    signed: [A]
    staple: true
  - name: Saturation with a linear part (total binding, dual-mode sorption)
    formula: B*x/(K + x) + s*x
    parameters: {B: the capacity, K: the input at half of the capacity,
                 s: the slope of the linear part}
  - name: Exponential rise with a linear part (burst kinetics, Burgers creep)
    formula: A*(1 - exp(-k*x)) + v*x
    parameters: {A: the size of the burst, k: its rate, v: the steady slope}
    signed: [A]
  - name: Hyperbolic tangent (Jassby–Platt)
    formula: P*tanh(x/K)
    parameters: {P: the limit, K: the input at which the initial slope reaches the limit}
  - name: Non-rectangular hyperbola (light response, tight binding)
    formula: (a*x + P - sqrt((a*x + P)**2 - 4*q*a*x*P))/(2*q)
    parameters: {a: the initial slope, P: the limit, q: the convexity}

  # Dose-response
  - name: Hill (Sips)
    formula: Vmax*x**h/(K**h + x**h)
    parameters: {Vmax: the limit, K: the input at half of the limit, h: the Hill coefficient}
    staple: true
  - name: Hill inhibition
    formula: A*K**h/(K**h + x**h)
    parameters: {A: the value at zero, K: the input that halves it, h: the Hill coefficient}
  - name: Four-parameter log-logistic (sigmoid Emax, Cross viscosity)
    formula: d + (a - d)/(1 + (x/K)**h)
    parameters: {a: the value at zero, d: the final level, K: the midpoint, h: the steepness}
    signed: [a, d]
    staple: true
  - name: Five-parameter log-logistic
    formula: d + (a - d)/(1 + (x/K)**h)**g
    parameters: {a: the value at zero, d: the final level, K: the scale, h: the steepness,
                 g: the asymmetry}
    signed: [a, d]
  - name: Boltzmann sigmoid (logistic with baseline)
    formula: c + A/(1 + exp(-(x - m)/s))
    parameters: {c: the level on the left, A: the step, m: the midpoint, s: the width}
    signed: [c, A, m]
    staple: true
  - name: Brain–Cousens hormesis
    formula: (a + f*x)/(1 + (x/K)**h)
    parameters: {a: the value at zero, f: the stimulation, K: the scale of inhibition,
                 h: the steepness}
  - name: Linear-quadratic survival
    formula: S0*exp(-a*x - b*x**2)
    parameters: {S0: the value at zero, a: the linear sensitivity, b: the quadratic sensitivity}

  # Growth
  - name: Logistic growth (Verhulst)
    formula: K/(1 + exp(-r*(x - m)))
    parameters: {K: the capacity, r: the rate, m: the midpoint}
    signed: [m]
    staple: true
  - name: Gompertz growth
    formula: A*exp(-exp(-k*(x - m)))
    parameters: {A: the final level, k: the rate, m: the inflection point}
    signed: [m]
    staple: true
  - name: Gompertz growth with baseline
    formula: c + A*exp(-exp(-k*(x - m)))
    parameters: {c: the baseline, A: the rise, k: the rate, m: the inflection point}
    signed: [c, A, m]
  - name: Richards growth
    formula: A/(1 + exp(-k*(x - m)))**g
    parameters: {A: the final level, k: the rate, m: the position, g: the asymmetry}
    signed: [m]
  - name: Chapman–Richards growth
    formula: A*(1 - exp(-k*x))**p
    parameters: {A: the final level, k: the rate, p: the shape}
  - name: Weibull growth (Avrami, Rosin–Rammler)
    formula: A*(1 - exp(-(x/s)**n))
    parameters: {A: the final level, s: the scale, n: the shape}
  - name: Korf growth
    formula: A*exp(-b/x**p)
    parameters: {A: the final level, b: the delay, p: the shape}
  - name: Expolinear growth (softplus)
    formula: a*log(1 + exp(r*(x - m)))
    parameters: {a: the final slope over the rate, r: the early rate, m: the lag}
    signed: [m]

  # Decay
  - name: Exponential decay
    formula: A*exp(-k*x)
    parameters: {A: the value at zero, k: the rate}
    signed: [A]
    staple: true
  - name: Exponential approach to a level
    formula: c + A*exp(-k*x)
    parameters: {c: the final level, A: the distance from it at zero, k: the rate}
    signed: [c, A]
    staple: true
  - name: Double exponential decay (two compartments)
    formula: A*exp(-k1*x) + B*exp(-k2*x)
    parameters: {A: the fast amplitude, k1: its rate, B: the slow amplitude, k2: its rate}
    staple: true
  - name: Double exponential with baseline
    formula: c + A*exp(-k1*x) + B*exp(-k2*x)
    parameters: {c: the final level, A: the fast amplitude, k1: its rate, B: the slow amplitude,
                 k2: its rate}
    signed: [c, A, B]
  - name: Stretched exponential (Kohlrausch–Williams–Watts, Weibull survival)
    formula: A*exp(-(x/tau)**b)
    parameters: {A: the value at zero, tau: the time scale, b: the stretching exponent}
  - name: Hyperbolic decay (second-order kinetics, Stern–Volmer)
    formula: A/(1 + k*x)
    parameters: {A: the value at zero, k: the reciprocal of the input that halves it}
  - name: Shifted power decay (Omori, Arps)
    formula: A/(1 + x/c)**p
    parameters: {A: the value at zero, c: the delay, p: the exponent}
  - name: Power law with exponential cutoff (Schechter)
    formula: A*x**(-p)*exp(-x/c)
    parameters: {A: the amplitude, p: the exponent, c: the cutoff}
  - name: Smoothly broken power law
    formula: A/((x/b)**p + (x/b)**q)
    parameters: {A: twice the value at the break, b: the break, p: the early index,
                 q: the late index}
    signed: [p]

  # Peaks and pulses
  - name: Gaussian peak
    formula: A*exp(-(x - m)**2/(2*s**2))
    parameters: {A: the height, m: the centre, s: the standard deviation}
    signed: [m]
    staple: true
  - name: Gaussian peak with baseline
    formula: c + A*exp(-(x - m)**2/(2*s**2))
    parameters: {c: the baseline, A: the height, m: the centre, s: the standard deviation}
    signed: [c, A, m]
    staple: true
  - name: Gaussian peak on a slope
    formula: c + b*x + A*exp(-(x - m)**2/(2*s**2))
    parameters: {c: the baseline at zero, b: its slope, A: the height, m: the centre,
                 s: the standard deviation}
    signed: [c, b, A, m]
  - name: Two Gaussian peaks
    formula: A*exp(-(x - m1)**2/(2*s1**2)) + B*exp(-(x - m2)**2/(2*s2**2))
    parameters: {A: the first height, m1: its centre, s1: its width, B: the second height,
                 m2: its centre, s2: its width}
    signed: [m1, m2]
  - name: Lorentzian peak (Breit–Wigner)
    formula: A/(1 + ((x - m)/g)**2)
    parameters: {A: the height, m: the centre, g: the half width}
    signed: [m]
  - name: Lorentzian peak with baseline
    formula: c + A/(1 + ((x - m)/g)**2)
    parameters: {c: the baseline, A: the height, m: the centre, g: the half width}
    signed: [c, A, m]
  - name: Moffat peak (Pearson VII)
    formula: A/(1 + ((x - m)/g)**2)**b
    parameters: {A: the height, m: the centre, g: the width, b: the fall of the wings}
    signed: [m]
  - name: Logistic peak (Hubbert, squared hyperbolic secant)
    formula: A*exp(-(x - m)/s)/(1 + exp(-(x - m)/s))**2
    parameters: {A: four times the height, m: the centre, s: the width}
    signed: [m]
  - name: Log-normal peak
    formula: A*exp(-log(x/m)**2/(2*s**2))
    parameters: {A: the height, m: the mode, s: the width in logarithms}
  - name: Gumbel peak
    formula: A*exp(-(x - m)/s - exp(-(x - m)/s))
    parameters: {A: e times the height, m: the mode, s: the width}
    signed: [m]
  - name: Gamma pulse (Wood's lactation curve)
    formula: A*x**p*exp(-k*x)
    parameters: {A: the amplitude, p: the exponent of the rise, k: the rate of the fall}
  - name: Weibull pulse
    formula: A*(x/s)**(n - 1)*exp(-(x/s)**n)
    parameters: {A: the amplitude, s: the scale, n: the shape}
  - name: Bazin light curve (asymmetric pulse)
    formula: A*exp(-(x - m)/tf)/(1 + exp(-(x - m)/tr))
    parameters: {A: the amplitude, m: the middle of the rise, tf: the fall time, tr: the rise time}
    signed: [m]
  - name: Bazin light curve with baseline
    formula: c + A*exp(-(x - m)/tf)/(1 + exp(-(x - m)/tr))
    parameters: {c: the baseline, A: the amplitude, m: the middle of the rise, tf: the fall time,
                 tr: the rise time}
    signed: [c, m]
  - name: Norris pulse
    formula: A*exp(-tr/x - x/tf)
    parameters: {A: the amplitude, tr: the rise time, tf: the fall time}
  - name: Double logistic (growing season)
    formula: c + A/(1 + exp(-(x - m1)/s1)) - A/(1 + exp(-(x - m2)/s2))
    parameters: {c: the baseline, A: the height, m1: the onset, s1: its width, m2: the end,
                 s2: its width}
    signed: [c, A, m1, m2]

  # Pharmacokinetics
  - name: Bateman (oral dose, consecutive reactions)
    formula: A*(exp(-ke*x) - exp(-ka*x))
    parameters: {A: the amplitude, ke: the slow rate, ka: the fast rate}
    staple: true
  - name: Two compartments with absorption
    formula: A*exp(-k1*x) + B*exp(-k2*x) - (A + B)*exp(-ka*x)
    parameters: {A: the amplitude of distribution, k1: its rate, B: the amplitude of elimination,
                 k2: its rate, ka: the rate of absorption}

  # Enzyme and chemical kinetics
  - name: Substrate inhibition (Haldane, Andrews)
    formula: Vmax*x/(K + x + x**2/Ki)
    parameters: {Vmax: the limit without inhibition, K: the Michaelis constant,
                 Ki: the inhibition constant}
  - name: Arrhenius (Clausius–Clapeyron, van 't Hoff)
    formula: A*exp(-E/x)
    parameters: {A: the prefactor, E: the activation temperature}
    staple: true
  - name: Modified Arrhenius (Eyring, Kirchhoff vapour pressure)
    formula: A*x**n*exp(-E/x)
    parameters: {A: the prefactor, n: the exponent, E: the activation temperature}
    signed: [n]
  - name: Elovich (logarithmic creep, Szyszkowski)
    formula: a*log(1 + k*x)
    parameters: {a: the late change per e-fold of the input, k: the reciprocal of the time scale}
    signed: [a]
  - name: Van Deemter
    formula: A + B/x + C*x
    parameters: {A: eddy diffusion, B: longitudinal diffusion, C: resistance to mass transfer}

  # Isotherms
  - name: Two-site Langmuir
    formula: Q1*x/(K1 + x) + Q2*x/(K2 + x)
    parameters: {Q1: the first capacity, K1: its half-saturation, Q2: the second capacity,
                 K2: its half-saturation}
  - name: Tóth
    formula: Q*x/(K**t + x**t)**(1/t)
    parameters: {Q: the capacity, K: the scale of saturation, t: the heterogeneity}
  - name: Redlich–Peterson
    formula: a*x/(1 + (x/K)**g)
    parameters: {a: the initial slope, K: the scale of saturation, g: the exponent}
  - name: Brunauer–Emmett–Teller (GAB)
    formula: Q*C*k*x/((1 - k*x)*(1 + (C - 1)*k*x))
    parameters: {Q: the monolayer capacity, C: the energy constant,
                 k: the reciprocal of the saturation pressure}

  # Thermal laws
  - name: Antoine vapour pressure (Magnus)
    formula: A*exp(-B/(x + C))
    parameters: {A: the prefactor, B: the activation temperature, C: the shift of temperature}
    signed: [C]
  - name: Andrade viscosity (thermistor beta model)
    formula: A*exp(B/x)
    parameters: {A: the limit at high temperature, B: the activation temperature}
  - name: Vogel–Fulcher–Tammann viscosity (Williams–Landel–Ferry)
    formula: A*exp(B/(x - T0))
    parameters: {A: the limit at high temperature, B: the activation temperature,
                 T0: the temperature of divergence}
    signed: [T0]
  - name: Steinhart–Hart thermistor (full cubic)
    formula: 1/(a + b*log(x) + c*log(x)**2 + d*log(x)**3)
    parameters: {a: the reciprocal temperature at one, b: the linear term, c: the quadratic term,
                 d: the cubic term}
    signed: [a, b, c, d]
  - name: Sutherland viscosity
    formula: A*x**(3/2)/(x + S)
    parameters: {A: the coefficient, S: the Sutherland temperature}
  - name: Planck radiation by wavelength
    formula: A/(x**5*(exp(b/x) - 1))
    parameters: {A: the amplitude, b: the thermal wavelength}
  - name: Planck radiation by frequency
    formula: A*x**3/(exp(x/b) - 1)
    parameters: {A: the amplitude, b: the thermal frequency}
  - name: Einstein heat capacity
    formula: A*(T/x)**2*exp(-T/x)/(1 - exp(-T/x))**2
    parameters: {A: the limit at high temperature, T: the Einstein temperature}
  - name: Curie–Weiss
    formula: C/(x - T0)
    parameters: {C: the Curie constant, T0: the Weiss temperature}

  # Mechanical and rheological laws
  - name: Hall–Petch
    formula: s0 + k/sqrt(x)
    parameters: {s0: the limit at large input, k: the strengthening coefficient}
    signed: [s0, k]
  - name: Casson
    formula: (sqrt(t0) + sqrt(eta*x))**2
    parameters: {t0: the yield stress, eta: the plastic viscosity}
  - name: Carreau viscosity
    formula: eta0*(1 + (lam*x)**2)**((n - 1)/2)
    parameters: {eta0: the viscosity at rest, lam: the relaxation time, n: the flow index}
    signed: [n]
  - name: Morse potential
    formula: c + D*(1 - exp(-a*(x - m)))**2
    parameters: {c: the minimum, D: the depth, a: the reciprocal of the width,
                 m: the equilibrium distance}
    signed: [c]
  - name: Lennard-Jones potential
    formula: 4*eps*((s/x)**12 - (s/x)**6)
    parameters: {eps: the depth, s: the distance at which it is zero}

  # Oscillations
  - name: Sinusoid (cosinor, Malus)
    formula: c + A*sin(omega*x + phi)
    parameters: {c: the mean, A: the amplitude, omega: the angular frequency, phi: the phase}
    signed: [c, phi]
    staple: true
  - name: Sinusoid with trend
    formula: c + b*x + A*sin(omega*x + phi)
    parameters: {c: the intercept, b: the trend, A: the amplitude, omega: the angular frequency,
                 phi: the phase}
    signed: [c, b, phi]
  - name: Damped oscillation
    formula: c + A*exp(-k*x)*cos(omega*x + phi)
    parameters: {c: the level at rest, A: the amplitude, k: the damping rate,
                 omega: the angular frequency, phi: the phase}
    signed: [c, phi]
  - name: Driven resonance
    formula: A/sqrt((f0**2 - x**2)**2 + (g*x)**2)
    parameters: {A: the drive, f0: the natural frequency, g: the damping}

  # Optics and electronics
  - name: Cauchy dispersion
    formula: a + b/x**2
    parameters: {a: the limit at large input, b: the dispersion}
    signed: [a, b]
  - name: Sellmeier dispersion
    formula: sqrt(A + B*x**2/(x**2 - C))
    parameters: {A: the background permittivity, B: the strength,
                 C: the squared wavelength of resonance}
  - name: Addition in quadrature (beam waist, series impedance)
    formula: sqrt(a**2 + (b*x)**2)
    parameters: {a: the value at zero, b: the final slope}
  - name: Low-pass filter
    formula: A/sqrt(1 + (x/fc)**2)
    parameters: {A: the gain at zero, fc: the corner frequency}
  - name: High-pass filter (Smith light response)
    formula: A*x/sqrt(fc**2 + x**2)
    parameters: {A: the final gain, fc: the corner frequency}
  - name: Shockley diode (Fung tissue)
    formula: I0*(exp(x/V) - 1)
    parameters: {I0: the saturation current, V: the input per e-fold}

  # Ecology
  - name: Ricker (Steele, alpha function)
    formula: a*x*exp(-b*x)
    parameters: {a: the initial slope, b: the reciprocal of the input at the peak}
  - name: Hassell density dependence
    formula: a*x/(1 + b*x)**c
    parameters: {a: the initial slope, b: the crowding, c: the compensation}
  - name: Brière development rate
    formula: a*x*(x - T0)*sqrt(Tm - x)
    parameters: {a: the coefficient, T0: the lower threshold, Tm: the upper threshold}
    signed: [T0]

  # Geoscience
  - name: Van Genuchten water retention
    formula: r + (s - r)/(1 + (a*x)**n)**(1 - 1/n)
    parameters: {r: the residual content, s: the saturated content,
                 a: the reciprocal of the entry suction, n: the pore-size index}
  - name: Philip infiltration
    formula: S*sqrt(x) + A*x
    parameters: {S: the sorptivity, A: the steady rate}
    signed: [A]

  # Two inputs
  - name: Plane
    formula: a + b*x + c*z
    parameters: {a: the intercept, b: the slope in x, c: the slope in z}
    signed: [a, b, c]
    staple: true
  - name: Plane with interaction
    formula: a + b*x + c*z + d*x*z
    parameters: {a: the intercept, b: the slope in x, c: the slope in z, d: the interaction}
    signed: [a, b, c, d]
  - name: Quadratic response surface
    formula: a + b*x + c*z + d*x*z + f*x**2 + g*z**2
    parameters: {a: the intercept, b: the slope in x, c: the slope in z, d: the interaction,
                 f: the quadratic term in x, g: the quadratic term in z}
    signed: [a, b, c, d, f, g]
  - name: Product of two powers (Cobb–Douglas)
    formula: a*x**b*z**c
    parameters: {a: the coefficient, b: the exponent of x, c: the exponent of z}
    signed: [a, b, c]
    staple: true
  - name: Sum of two powers with offset
    formula: c + a*x**p + b*z**q
    parameters: {c: the offset, a: the coefficient of x, p: its exponent, b: the coefficient of z,
                 q: its exponent}
    signed: [c, a, p, b, q]
  - name: Exponential in two inputs
    formula: A*exp(b*x + c*z)
    parameters: {A: the value at zero, b: the rate in x, c: the rate in z}
    signed: [b, c]
  - name: Power law times exponential
    formula: A*x**n*exp(k*z)
    parameters: {A: the coefficient, n: the exponent of x, k: the rate in z}
    signed: [n, k]
  - name: Logistic in two inputs
    formula: K/(1 + exp(-(a + b*x + c*z)))
    parameters: {K: the limit, a: the log-odds at zero, b: their slope in x, c: their slope in z}
    signed: [a, b, c]
  - name: Competitive inhibition (competitive Langmuir)
    formula: Vmax*x/(K*(1 + z/Ki) + x)
    parameters: {Vmax: the limit, K: the Michaelis constant, Ki: the inhibition constant}
  - name: Uncompetitive inhibition
    formula: Vmax*x/(K + x*(1 + z/Ki))
    parameters: {Vmax: the limit, K: the Michaelis constant, Ki: the inhibition constant}
  - name: Noncompetitive inhibition
    formula: Vmax*x/((K + x)*(1 + z/Ki))
    parameters: {Vmax: the limit, K: the Michaelis constant, Ki: the inhibition constant}
  - name: Mixed inhibition
    formula: Vmax*x/(K*(1 + z/Kc) + x*(1 + z/Ku))
    parameters: {Vmax: the limit, K: the Michaelis constant, Kc: the competitive constant,
                 Ku: the uncompetitive constant}
  - name: Two substrates, sequential
    formula: Vmax*x*z/(Ki*Kb + Kb*x + Ka*z + x*z)
    parameters: {Vmax: the limit, Ka: the Michaelis constant of x, Kb: that of z,
                 Ki: the dissociation constant of x}
  - name: Two substrates, ping-pong
    formula: Vmax*x*z/(Kb*x + Ka*z + x*z)
    parameters: {Vmax: the limit, Ka: the Michaelis constant of x, Kb: that of z}
  - name: Arrhenius rate with order (power-law creep)
    formula: A*x**n*exp(-E/z)
    parameters: {A: the prefactor, n: the order in x, E: the activation temperature}
    signed: [n, E]
  - name: First-order decay with Arrhenius rate
    formula: A*exp(-k*x*exp(-E/z))
    parameters: {A: the value at time zero, k: the prefactor of the rate,
                 E: the activation temperature}
  - name: Langmuir with temperature
    formula: Q*x/(K*exp(-E/z) + x)
    parameters: {Q: the capacity, K: the prefactor of the half-saturation,
                 E: the heat of adsorption as a temperature}

  # Three inputs
  - name: Linear in three inputs
    formula: a + b*x + c*z + d*w
    parameters: {a: the intercept, b: the slope in x, c: the slope in z, d: the slope in w}
    signed: [a, b, c, d]
  - name: Product of three powers
    formula: a*x**b*z**c*w**d
    parameters: {a: the coefficient, b: the exponent of x, c: the exponent of z,
                 d: the exponent of w}
    signed: [a, b, c, d]
  - name: Arrhenius rate with two orders
    formula: A*x**m*z**n*exp(-E/w)
    parameters: {A: the prefactor, m: the order in x, n: the order in z,
                 E: the activation temperature}
    signed: [m, n]

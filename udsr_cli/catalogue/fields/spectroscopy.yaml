format_version: 1
field: Spectroscopy
about: [spectroscopy, spectrum, spectra, spectral, diffraction, xrd, raman, nmr, xps, infrared,
        chromatography, chromatogram, line shape, peak]
x: [wavelength, spectral position, energy, angle, frequency]
y: [signal]
define:
  # The real part of the Faddeeva function at u + ia, by eight poles that were fitted to it.
  # The error is under 1e-7 of the peak.
  voigt(u, a): pair(u, a + 1.79107, 0.32634, 1.76794833, -4.28231124)
    + pair(u, a + 1.77734, 0.99173, -1.7482581, 0.76937581)
    + pair(u, a + 1.74785, 1.70218, 0.26875709, 0.07757924)
    + pair(u, a + 1.69572, 2.52788, -0.00635256, -0.00626004)
  pair(u, b, s, c, d): pole(u - s, b, c, d) + pole(-s - u, b, c, d)
  pole(v, b, c, d): (c*b + d*v)/(v**2 + b**2)
  # exp(r*(r/2 - u))*(1 + erf((u - r)/sqrt(2))), to a relative error of 1e-6 however large r is.
  emg(u, r): scaled_erfc((r - u)/sqrt(2), u**2/2)
  # exp(z**2 - w)*erfc(z). Beyond z = 4, where 1 - erf(z) runs out of digits, Laplace's continued
  # fraction takes over.
  scaled_erfc(z, w): exp(min(z, 4)**2 - w)*(1 - erf(min(z, 4)))*fraction(4)/fraction(max(z, 4))
  fraction(z): z + 0.5/(z + 1/(z + 1.5/(z + 2/(z + 2.5/z))))
models:
  - id: voigt
    name: Voigt profile
    formula: A*voigt((x - m)/(s*sqrt(2)), g/(s*sqrt(2)))/(s*sqrt(2*pi))
    parameters: {A: the area, m: the centre, s: the Gaussian's standard deviation,
                 g: the Lorentzian's half width}
    signed: [m]
    shows: peak
    part: peak
    derive: {FWHM: fwhm}
  - id: pearson_vii
    name: Pearson VII peak
    general_name: Peak with power-law wings
    formula: A/(1 + ((x - m)/g)**2)**b
    parameters: {A: the height, m: the centre, g: the width, b: the fall of the wings}
    signed: [m]
    shows: peak
    derive: {FWHM: fwhm}
  - id: tailed_gaussian
    name: Exponentially modified Gaussian
    general_name: Gaussian peak with an exponential tail
    formula: A*emg((x - m)/s, s/tau)/(2*tau)
    parameters: {A: the area, m: the Gaussian's centre, s: its standard deviation,
                 tau: the length of the tail}
    signed: [m]
    x: [spectral position]
    shows: peak
    derive: {peak at: peak_at, FWHM: fwhm}
  - id: fano
    name: Fano resonance
    general_name: Asymmetric resonance
    formula: A*(q*g + x - m)**2/(g**2 + (x - m)**2)
    parameters: {A: the level far from resonance, q: the asymmetry, g: the half width, m: the centre}
    signed: [q, m]
    shows: turn
  - id: stern_volmer
    name: Stern–Volmer quenching
    formula: F0/(1 + Ksv*x)
    parameters: {F0: the signal with no quencher, Ksv: the quenching constant}
    about: [quenching, quencher]
    same_as: hyperbolic_decay
    x: []
    y: []
  - id: van_deemter
    name: Van Deemter
    general_name: Line plus a reciprocal
    formula: A + B/x + C*x
    parameters: {A: eddy diffusion, B: longitudinal diffusion, C: resistance to mass transfer}
    about: [plate height, hetp]
    x: []
    y: []
    derive: {optimal velocity: sqrt(B/C), least plate height: A + 2*sqrt(B*C)}

format_version: 1
field: Astronomy
about: [astronomy, astrophysics, cosmology, galaxy, stellar, supernova, light curve, blackbody,
        black body]
models:
  - id: planck_wavelength
    name: Planck radiation by wavelength
    general_name: Planck curve in the reciprocal
    formula: A/(x**5*(exp(b/x) - 1))
    parameters: {A: the amplitude, b: hc/kT}
    x: [wavelength]
    y: [radiance]
  - id: planck_frequency
    name: Planck radiation by frequency
    general_name: Planck curve
    formula: A*x**3/(exp(x/b) - 1)
    parameters: {A: the amplitude, b: kT/h}
    x: [frequency]
    y: [radiance]
  - id: flat_lcdm
    name: Expansion of a flat universe with a cosmological constant
    formula: H0*sqrt(Om*(1 + x)**3 + 1 - Om)
    parameters: {H0: the Hubble constant, Om: the share of matter}
    staple: true
    x: [redshift]
    y: [expansion rate]
  - id: bazin
    name: Bazin light curve
    formula: A*exp(-(x - t0)/tf)/(1 + exp(-(x - t0)/tr))
    parameters: {A: the amplitude, t0: the middle of the rise, tf: the fall time, tr: the rise time}
    signed: [t0]
    shows: peak
    same_as: asymmetric_pulse
    about: [supernova, light curve, transient]
    derive: {peak at: peak_at, FWHM: fwhm}
  - id: norris
    name: Norris pulse
    general_name: Pulse with a sudden onset
    formula: A*exp(-tr/x - x/tf)
    parameters: {A: the amplitude, tr: the scale of the onset, tf: the fall time}
    shows: peak
    about: [gamma ray burst, light curve]
    derive: {peak at: peak_at, FWHM: fwhm}
  - id: sersic
    name: Sérsic profile
    formula: I0*exp(-(x/r0)**(1/n))
    parameters: {I0: the central brightness, r0: the scale radius, n: the Sérsic index}
    same_as: stretched_exponential
    about: [galaxy, surface brightness]
  - id: schechter
    name: Schechter function
    formula: A*(x/L)**a*exp(-x/L)
    parameters: {A: the normalisation, L: the knee, a: the faint slope}
    signed: [a]
    about: [luminosity function, mass function]
  - id: isothermal_halo
    name: Rotation in an isothermal halo
    formula: V*sqrt(1 - rc/x*atan(x/rc))
    parameters: {V: the final speed, rc: the radius of the core}
    about: [rotation curve]

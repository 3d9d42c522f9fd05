format_version: 1
field: Optics
about: [optics, optical, laser, beam, dispersion, polariser, polarizer]
x: [wavelength]
y: [refractive index]
models:
  - id: cauchy
    name: Cauchy dispersion
    general_name: Inverse square with offset
    formula: a + b/x**2
    parameters: {a: the index at long wavelengths, b: the dispersion}
    signed: [a, b]
    staple: true
  - id: sellmeier
    name: Sellmeier dispersion
    general_name: Root of a quotient of squares
    formula: sqrt(A + B*x**2/(x**2 - C))
    parameters: {A: the background permittivity, B: the strength,
                 C: the squared wavelength of resonance}
    staple: true
  - id: beam_waist
    name: Gaussian beam
    general_name: Hyperbola about a waist
    formula: w0*sqrt(1 + ((x - z0)/zR)**2)
    parameters: {w0: the waist, z0: its position, zR: the Rayleigh range}
    signed: [z0]
    shows: turn
    about: [beam waist, beam radius]
    x: []
    y: []
  - id: single_slit
    name: Single-slit diffraction
    formula: I0*(sin(k*(x - m))/(k*(x - m)))**2
    parameters: {I0: the central intensity, k: pi over the distance to the first minimum,
                 m: the centre}
    signed: [m]
    about: [slit]
    shows: peak
    x: []
    y: []
  - id: malus
    name: Malus's law, in degrees
    formula: c + A*cos(pi*(x - m)/180)**2
    parameters: {c: the leak, A: the full transmission, m: the angle of the maximum}
    signed: [c, m]
    about: [polariser, polarizer, analyser, analyzer]
    x: []
    y: []
  - id: beer_lambert
    name: Exponential attenuation
    formula: I0*exp(-mu*x)
    parameters: {I0: the incident intensity, mu: the attenuation coefficient}
    staple: true
    about: [attenuation, absorber]
    same_as: exponential
    x: []
    y: []
    derive: {half-value layer: log(2)/mu}

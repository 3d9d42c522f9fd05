format_version: 1
field: Biophysics
about: [electrophysiology, ion channel, patch clamp]
models:
  - id: boltzmann_activation
    name: Boltzmann gating
    formula: G/(1 + exp((Vh - x)/k))
    parameters: {G: the greatest conductance, Vh: the potential at half of it, k: the slope factor}
    signed: [Vh, k]
    staple: true
    x: [membrane potential]
    y: [conductance, proportion]
  - id: gated_current
    name: Current through a gated channel
    formula: G*(x - E)/(1 + exp((Vh - x)/k))
    parameters: {G: the greatest conductance, E: the reversal potential,
                 Vh: the potential at half activation, k: the slope factor}
    signed: [E, Vh, k]
    staple: true
    x: [membrane potential]
    y: [current]
  - id: two_state_melting
    name: Two-state melting
    formula: a + (b - a)/(1 + exp((Tm - x)/s))
    parameters: {a: the folded signal, b: the unfolded signal, Tm: the melting point, s: the width}
    signed: [a, b]
    staple: true
    about: [melting, unfolding, denaturation]
    x: [temperature]
    same_as: logistic_offset
  - id: worm_like_chain
    name: Worm-like chain
    formula: F0*(1/(4*(1 - x/L)**2) - 1/4 + x/L)
    parameters: {F0: kT over the persistence length, L: the contour length}
    about: [force extension, optical tweezers, single molecule]
  - id: fluorescence_correlation
    name: Fluorescence correlation for free diffusion
    formula: G0/((1 + x/tau)*sqrt(1 + x/(s**2*tau)))
    parameters: {G0: the reciprocal of the molecules in focus, tau: the diffusion time,
                 s: the aspect of the focus}
    about: [fcs, fluorescence correlation]
  - id: inversion_recovery
    name: Inversion recovery
    formula: M0*(1 - 2*a*exp(-x/T1))
    parameters: {M0: the signal at equilibrium, a: the share inverted, T1: the relaxation time}
    staple: true
    about: [inversion recovery, inversion time]
    same_as: exponential_offset
  - id: transverse_relaxation
    name: Transverse relaxation
    formula: M0*exp(-x/T2)
    parameters: {M0: the initial signal, T2: the relaxation time}
    staple: true
    about: [spin echo, echo time]
    same_as: exponential

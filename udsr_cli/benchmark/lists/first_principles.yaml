# PMLB's first_principles tables (Olson et al., 2017; github.com/EpistasisLab/pmlb), each with its
# customary law. The choice of law is model-labelled. The constants minimise the squared residuals.
format_version: 1
hubble:
  pmlb: first_principles_hubble
  law: H*D
  fitted: {H: 475.2998}
  source: Hubble's law
kepler:
  pmlb: first_principles_kepler
  law: k*a**(3/2)
  fitted: {k: 366.6508}
  source: Kepler's third law
newton:
  pmlb: first_principles_newton
  law: c + log(m1*m2/r**2)
  fitted: {c: -23.44949}
  source: Newton's law of gravitation, in logarithms
ideal_gas:
  pmlb: first_principles_ideal_gas
  law: c + log(n*T/V)
  fitted: {c: 2.079843}
  source: The ideal gas law, in logarithms
planck:
  pmlb: first_principles_planck
  law: c + 3*log(nu) - b*nu/T - log(1 - exp(-b*nu/T))
  fitted: {c: -114.751, b: 4.799489e-11}
  source: Planck's law, in logarithms
rydberg:
  pmlb: first_principles_rydberg
  law: c - log(1/n_1**2 - 1/n_2**2)
  fitted: {c: -16.21007}
  source: Rydberg's formula, in logarithms
leavitt:
  pmlb: first_principles_leavitt
  law: a*logP + b
  fitted: {a: -2.003146, b: 15.55797}
  source: Leavitt's period-luminosity relation
schechter:
  pmlb: first_principles_schechter
  law: a + b*log(L) + c*L
  fitted: {a: -2.195062, b: -1.209673, c: -4.038785e-09}
  source: Schechter's luminosity function, in logarithms
bode:
  pmlb: first_principles_bode
  law: a + b*exp(c*n)
  fitted: {a: 0.4291975, b: 0.1395293, c: 0.7001028}
  source: The Titius-Bode rule
tully_fisher:
  pmlb: first_principles_tully_fisher
  law: a*log(DV) + b
  fitted: {a: -2.649684, b: -3.866153}
  source: The Tully-Fisher relation
absorption:
  pmlb: first_principles_absorption
  law: -log(a + exp(-b*Xaxis0))
  fitted: {a: 0.03357522, b: 0.2329731}
  source: Absorbance with stray light
supernovae_zg:
  pmlb: first_principles_supernovae_zg
  law: a/(b*exp(c*Xaxis0) + exp(-d*Xaxis0))
  fitted: {a: 6.737013, b: 5.307943, c: 0.07225468, d: 0.2394045}
  source: A supernova's rise and decline, g band
supernovae_zr:
  pmlb: first_principles_supernovae_zr
  law: a/(b*exp(c*Xaxis0) + exp(-d*Xaxis0))
  fitted: {a: 147.083, b: 148.927, c: 0.04221833, d: 0.4803577}
  source: A supernova's rise and decline, r band

# Textbook laws of four sciences, at the scales at which they are measured. A model wrote this list
# for this project: the constants are typical values, and not reference data. The constants carry
# dimensions, so the laws have no units. suites.py divides the list into its two halves.
format_version: 1
laws:
  - name: chemistry_arrhenius
    formula: 4.2e13*exp(-12400/T)
    inputs:
      T: [500, 800]
  - name: chemistry_modified_arrhenius
    formula: 3.8e4*T**2.67*exp(-3166/T)
    inputs:
      T: [300, 2500]
  - name: chemistry_eyring
    formula: 2.0837e10*T*exp(-dG/(8.314*T))
    inputs:
      T: [270, 380]
      dG: [60000, 85000]
  - name: chemistry_antoine
    formula: 10**(8.07131 - 1730.63/(233.426 + t))
    inputs:
      t: [1, 100]
  - name: chemistry_van_der_waals
    formula: 8.314*T/(V - 4.267e-5) - 0.364/V**2
    inputs:
      T: [310, 600]
      V: {range: [1e-4, 1e-2], spacing: log}
  - name: chemistry_nernst
    formula: 1.1037 - 4.3087e-5*T*log(zinc/copper)
    inputs:
      T: [275, 350]
      zinc: {range: [1e-4, 1], spacing: log}
      copper: {range: [1e-4, 1], spacing: log}
  - name: chemistry_butler_volmer
    formula: 2.4e-3*(exp(16.3*eta) - exp(-22.6*eta))
    inputs:
      eta: [-0.2, 0.2]
  - name: chemistry_debye_huckel
    formula: -0.509*z**2*sqrt(I)/(1 + 1.316*sqrt(I))
    inputs:
      z: [1, 3]
      I: {range: [1e-4, 0.1], spacing: log}
  - name: chemistry_competitive_langmuir
    formula: 0.83*pA/(1 + 0.83*pA + 4.6*pB)
    inputs:
      pA: {range: [0.01, 20], spacing: log}
      pB: {range: [0.01, 5], spacing: log}
  - name: chemistry_freundlich
    formula: 18.7*m*c**0.43
    inputs:
      m: [0.1, 5]
      c: {range: [0.01, 100], spacing: log}
  - name: chemistry_bet
    formula: 2.9*85*x/((1 - x)*(1 + 84*x))
    inputs:
      x: [0.01, 0.7]
  - name: chemistry_lennard_jones
    formula: 6.6e-21*((3.405e-10/r)**12 - (3.405e-10/r)**6)
    inputs:
      r: [3.2e-10, 8e-10]
  - name: chemistry_morse
    formula: 4.75*(1 - exp(-1.94*(r - 0.741)))**2
    inputs:
      r: [0.4, 3]
  - name: chemistry_consecutive_reactions
    formula: 1.45*A0*(exp(-0.09*t) - exp(-0.29*t))
    inputs:
      A0: [0.1, 2]
      t: [0, 40]
  - name: chemistry_acid_dissociation
    formula: c/(1 + 10**(4.76 - pH))
    inputs:
      c: {range: [1e-3, 1], spacing: log}
      pH: [2, 8]
  - name: chemistry_avrami
    formula: 1 - exp(-3.1e-4*t**2.6)
    inputs:
      t: [1, 45]
  - name: biology_michaelis_menten
    formula: 0.37*E*S/(2.5e-5 + S)
    inputs:
      E: {range: [1e-9, 1e-7], spacing: log}
      S: {range: [1e-6, 1e-3], spacing: log}
  - name: biology_competitive_inhibition
    formula: 12.4*S/(S + 0.8*(1 + I/0.035))
    inputs:
      S: {range: [0.05, 20], spacing: log}
      I: {range: [1e-3, 1], spacing: log}
  - name: biology_haldane
    formula: 0.48*S/(22 + S + S**2/310)
    inputs:
      S: {range: [1, 2000], spacing: log}
  - name: biology_hill
    formula: p**2.8/(26.8**2.8 + p**2.8)
    inputs:
      p: [2, 120]
  - name: biology_logistic_growth
    formula: 665/(1 + 68.3*exp(-0.54*t))
    inputs:
      t: [0, 18]
  - name: biology_gompertz
    formula: 2800*exp(-5.3*exp(-0.071*t))
    inputs:
      t: [0, 70]
  - name: biology_von_bertalanffy
    formula: 14.2*(1 - exp(-0.21*(t + 0.6)))**3
    inputs:
      t: [0.5, 20]
  - name: biology_metabolic_rate
    formula: 2.1e8*M**0.71*exp(-7310/T)
    inputs:
      M: {range: [1e-3, 1e3], spacing: log}
      T: [275, 313]
  - name: biology_body_surface
    formula: 0.007184*W**0.425*H**0.725
    inputs:
      W: [10, 130]
      H: [80, 200]
  - name: biology_ricker
    formula: 3.7*S*exp(-2.2e-5*S)
    inputs:
      S: [1000, 200000]
  - name: biology_beddington_deangelis
    formula: 0.62*N*P/(1 + 0.043*N + 0.27*P)
    inputs:
      N: {range: [1, 300], spacing: log}
      P: [1, 30]
  - name: biology_two_compartments
    formula: D*(0.071*exp(-1.9*t) + 0.018*exp(-0.12*t))
    inputs:
      D: [50, 500]
      t: {range: [0.05, 24], spacing: log}
  - name: biology_goldman
    formula: 26.7*log((Ko + 0.04*Nao)/(Ki + 0.6))
    inputs:
      Ko: {range: [1, 40], spacing: log}
      Nao: [100, 160]
      Ki: [100, 160]
  - name: biology_potassium_gate
    formula: 0.01*(V + 55)/(1 - exp(-(V + 55)/10))
    inputs:
      V: [-100, 50]
  - name: biology_circadian_cosinor
    formula: 36.8 + 0.45*cos(0.2618*t - 4.4)
    inputs:
      t: [0, 72]
  - name: biology_gompertz_makeham
    formula: 5.0e-4 + 3.2e-5*exp(0.094*age)
    inputs:
      age: [20, 95]
  - name: engineering_hazen_williams
    formula: 10.67*L*Q**1.852/(C**1.852*d**4.87)
    inputs:
      L: {range: [10, 2000], spacing: log}
      Q: {range: [1e-3, 0.5], spacing: log}
      C: [90, 150]
      d: [0.05, 0.6]
  - name: engineering_swamee_jain
    formula: 0.25/log10(e/3.7 + 5.74/Re**0.9)**2
    inputs:
      e: {range: [1e-6, 1e-2], spacing: log}
      Re: {range: [5e3, 1e8], spacing: log}
  - name: engineering_ranz_marshall
    formula: 2 + 0.6*sqrt(Re)*Pr**(1/3)
    inputs:
      Re: {range: [1, 1000], spacing: log}
      Pr: {range: [0.6, 250], spacing: log}
  - name: engineering_sphere_drag
    formula: 24/Re*(1 + 0.15*Re**0.687)
    inputs:
      Re: {range: [0.1, 800], spacing: log}
  - name: engineering_ergun
    formula: 0.0027*v*(1 - e)**2/(d**2*e**3) + 2.1*v**2*(1 - e)/(d*e**3)
    inputs:
      v: [0.05, 2]
      e: [0.35, 0.6]
      d: {range: [1e-3, 1e-2], spacing: log}
  - name: engineering_sutherland
    formula: 1.458e-6*T**1.5/(T + 110.4)
    inputs:
      T: [150, 1800]
  - name: engineering_shockley_diode
    formula: 2.5e-9*(exp(6630*V/T) - 1)
    inputs:
      V: [-0.1, 0.5]
      T: [260, 380]
  - name: engineering_steinhart_hart
    formula: 1/(1.129e-3 + 2.341e-4*log(R) + 8.775e-8*log(R)**3)
    inputs:
      R: {range: [300, 300000], spacing: log}
  - name: engineering_series_rlc
    formula: V/sqrt(R**2 + (0.047*w - 1/(2.2e-6*w))**2)
    inputs:
      V: [1, 24]
      R: [20, 200]
      w: {range: [500, 20000], spacing: log}
  - name: engineering_damped_oscillator
    formula: A*exp(-0.35*t)*cos(4.7*t + 0.6)
    inputs:
      A: [-2, 2]
      t: [0, 8]
  - name: engineering_radiating_surface
    formula: 4.82e-8*(T**4 - T0**4) + 11.5*(T - T0)
    inputs:
      T: [250, 900]
      T0: [260, 320]
  - name: engineering_ramberg_osgood
    formula: s/7.1e10 + 0.002*(s/3.2e8)**9.5
    inputs:
      s: [2e7, 4e8]
  - name: engineering_fin_efficiency
    formula: tanh(0.0988*L*sqrt(h/t))/(0.0988*L*sqrt(h/t))
    inputs:
      L: [0.01, 0.1]
      h: {range: [10, 200], spacing: log}
      t: [5e-4, 4e-3]
  - name: engineering_standard_atmosphere
    formula: 101325*(1 - 2.25577e-5*h)**5.25588
    inputs:
      h: [-400, 11000]
  - name: engineering_magic_tyre
    formula: Fz*1.05*sin(1.65*atan(9.2*s))
    inputs:
      Fz: [2000, 8000]
      s: [-0.5, 0.5]
  - name: engineering_path_loss
    formula: 32.44 + 20*log10(f) + 31*log10(d)
    inputs:
      f: {range: [100, 6000], spacing: log}
      d: {range: [0.05, 20], spacing: log}
  - name: astronomy_orbital_period
    formula: 2*pi*sqrt(a**3/(6.674e-11*(M + m)))
    inputs:
      a: {range: [1e9, 1e13], spacing: log}
      M: {range: [2e29, 6e30], spacing: log}
      m: {range: [1e29, 2e30], spacing: log}
  - name: astronomy_vis_viva
    formula: sqrt(1.327e20*(2/r - 1/a))
    inputs:
      r: [5e10, 3e11]
      a: {range: [1.6e11, 3e12], spacing: log}
  - name: astronomy_planck
    formula: 1.191e-16/(w**5*(exp(0.014388/(w*T)) - 1))
    inputs:
      w: {range: [3e-7, 5e-6], spacing: log}
      T: [3000, 12000]
  - name: astronomy_stellar_luminosity
    formula: 7.1256e-7*R**2*T**4
    inputs:
      R: {range: [7e7, 7e10], spacing: log}
      T: {range: [2500, 30000], spacing: log}
  - name: astronomy_distance_modulus
    formula: M + 5*log10(d) - 5 + 3.1*E
    inputs:
      M: [-8, 12]
      d: {range: [10, 1e5], spacing: log}
      E: [0, 1.5]
  - name: astronomy_hubble_rate
    formula: 67.7*sqrt(0.311*(1 + z)**3 + 0.689)
    inputs:
      z: [0, 5]
  - name: astronomy_nfw_density
    formula: 4.9e-22/((r/6.2e20)*(1 + r/6.2e20)**2)
    inputs:
      r: {range: [1e19, 1e22], spacing: log}
  - name: astronomy_plummer_potential
    formula: -6.674e-11*M/sqrt(x**2 + y**2 + 9.5e32)
    inputs:
      M: {range: [1e34, 1e36], spacing: log}
      x: [-1e17, 1e17]
      y: [-1e17, 1e17]
  - name: astronomy_sersic
    formula: 1450*exp(-4.67*(R/3.2)**0.4)
    inputs:
      R: {range: [0.05, 20], spacing: log}
  - name: astronomy_schechter
    formula: 0.016*(L/1.4e10)**(-1.21)*exp(-L/1.4e10)
    inputs:
      L: {range: [1e8, 8e10], spacing: log}
  - name: astronomy_saha
    formula: 2.415e21*T**1.5*exp(-157800/T)/n
    inputs:
      T: [6000, 20000]
      n: {range: [1e18, 1e22], spacing: log}
  - name: astronomy_gravitational_redshift
    formula: 1/sqrt(1 - 1.485e-27*M/R) - 1
    inputs:
      M: [2e30, 4e30]
      R: [9000, 15000]
  - name: astronomy_roche_lobe
    formula: 0.49*a*q**(2/3)/(0.6*q**(2/3) + log(1 + q**(1/3)))
    inputs:
      a: {range: [1e9, 1e11], spacing: log}
      q: {range: [0.02, 50], spacing: log}
  - name: astronomy_limb_darkening
    formula: I0*(1 - 0.47*(1 - cos(theta)) - 0.23*(1 - cos(theta))**2)
    inputs:
      I0: [1e7, 4e7]
      theta: [-1.5, 1.5]
  - name: astronomy_equation_of_time
    formula: 9.87*sin(0.03443*d - 2.789) - 7.67*sin(0.017214*d - 0.0516)
    inputs:
      d: [1, 365]
  - name: astronomy_chirp_mass
    formula: (m1*m2)**(3/5)/(m1 + m2)**(1/5)
    inputs:
      m1: {range: [1, 80], spacing: log}
      m2: {range: [1, 80], spacing: log}

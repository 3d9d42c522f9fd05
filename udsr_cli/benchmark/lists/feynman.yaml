# The 116 Feynman laws that SRBench scores (La Cava et al., 2021). The laws, their ranges and their
# units are due to Udrescu and Tegmark (2020); the names are PMLB's.
format_version: 1
laws:
  - name: feynman_I_6_2
    formula: exp(-(theta/sigma)**2/2)/(sqrt(2*pi)*sigma)
    unit: '1'
    rows: 10000
    inputs:
      sigma: {range: [1, 3], unit: '1'}
      theta: {range: [1, 3], unit: '1'}
  - name: feynman_I_6_2a
    formula: exp(-theta**2/2)/sqrt(2*pi)
    unit: '1'
    rows: 10000
    inputs:
      theta: {range: [1, 3], unit: '1'}
  - name: feynman_I_6_2b
    formula: exp(-((theta-theta1)/sigma)**2/2)/(sqrt(2*pi)*sigma)
    unit: '1'
    rows: 10000
    inputs:
      sigma: {range: [1, 3], unit: '1'}
      theta: {range: [1, 3], unit: '1'}
      theta1: {range: [1, 3], unit: '1'}
  - name: feynman_I_8_14
    formula: sqrt((x2-x1)**2+(y2-y1)**2)
    unit: m
    rows: 10000
    inputs:
      x1: {range: [1, 5], unit: m}
      x2: {range: [1, 5], unit: m}
      y1: {range: [1, 5], unit: m}
      y2: {range: [1, 5], unit: m}
  - name: feynman_I_9_18
    formula: G*m1*m2/((x2-x1)**2+(y2-y1)**2+(z2-z1)**2)
    unit: kg*m/s^2
    rows: 10000
    inputs:
      m1: {range: [1, 2], unit: kg}
      m2: {range: [1, 2], unit: kg}
      G: {range: [1, 2], unit: m^3/kg/s^2}
      x1: {range: [3, 4], unit: m}
      x2: {range: [1, 2], unit: m}
      y1: {range: [3, 4], unit: m}
      y2: {range: [1, 2], unit: m}
      z1: {range: [3, 4], unit: m}
      z2: {range: [1, 2], unit: m}
  - name: feynman_I_10_7
    formula: m_0/sqrt(1-v**2/c**2)
    unit: kg
    rows: 10000
    inputs:
      m_0: {range: [1, 5], unit: kg}
      v: {range: [1, 2], unit: m/s}
      c: {range: [3, 10], unit: m/s}
  - name: feynman_I_11_19
    formula: x1*y1+x2*y2+x3*y3
    unit: m^2
    rows: 10000
    inputs:
      x1: {range: [1, 5], unit: m}
      x2: {range: [1, 5], unit: m}
      x3: {range: [1, 5], unit: m}
      y1: {range: [1, 5], unit: m}
      y2: {range: [1, 5], unit: m}
      y3: {range: [1, 5], unit: m}
  - name: feynman_I_12_1
    formula: mu*Nn
    unit: kg*m/s^2
    rows: 10000
    inputs:
      mu: {range: [1, 5], unit: '1'}
      Nn: {range: [1, 5], unit: kg*m/s^2}
  - name: feynman_I_12_2
    formula: q1*q2*r/(4*pi*epsilon*r**3)
    unit: kg*m/s^2
    rows: 10000
    inputs:
      q1: {range: [1, 5], unit: kg*m^2/s^2/V}
      q2: {range: [1, 5], unit: kg*m^2/s^2/V}
      epsilon: {range: [1, 5], unit: kg*m/s^2/V^2}
      r: {range: [1, 5], unit: m}
  - name: feynman_I_12_4
    formula: q1*r/(4*pi*epsilon*r**3)
    unit: V/m
    rows: 10000
    inputs:
      q1: {range: [1, 5], unit: kg*m^2/s^2/V}
      epsilon: {range: [1, 5], unit: kg*m/s^2/V^2}
      r: {range: [1, 5], unit: m}
  - name: feynman_I_12_5
    formula: q2*Ef
    unit: kg*m/s^2
    rows: 10000
    inputs:
      q2: {range: [1, 5], unit: kg*m^2/s^2/V}
      Ef: {range: [1, 5], unit: V/m}
  - name: feynman_I_12_11
    formula: q*(Ef+B*v*sin(theta))
    unit: kg*m/s^2
    rows: 10000
    inputs:
      q: {range: [1, 5], unit: kg*m^2/s^2/V}
      Ef: {range: [1, 5], unit: V/m}
      B: {range: [1, 5], unit: s*V/m^2}
      v: {range: [1, 5], unit: m/s}
      theta: {range: [1, 5], unit: '1'}
  - name: feynman_I_13_4
    formula: 1/2*m*(v**2+u**2+w**2)
    unit: kg*m^2/s^2
    rows: 10000
    inputs:
      m: {range: [1, 5], unit: kg}
      v: {range: [1, 5], unit: m/s}
      u: {range: [1, 5], unit: m/s}
      w: {range: [1, 5], unit: m/s}
  - name: feynman_I_13_12
    formula: G*m1*m2*(1/r2-1/r1)
    unit: kg*m^2/s^2
    rows: 10000
    inputs:
      m1: {range: [1, 5], unit: kg}
      m2: {range: [1, 5], unit: kg}
      r1: {range: [1, 5], unit: m}
      r2: {range: [1, 5], unit: m}
      G: {range: [1, 5], unit: m^3/kg/s^2}
  - name: feynman_I_14_3
    formula: m*g*z
    unit: kg*m^2/s^2
    rows: 10000
    inputs:
      m: {range: [1, 5], unit: kg}
      g: {range: [1, 5], unit: m/s^2}
      z: {range: [1, 5], unit: m}
  - name: feynman_I_14_4
    formula: 1/2*k_spring*x**2
    unit: kg*m^2/s^2
    rows: 10000
    inputs:
      k_spring: {range: [1, 5], unit: kg/s^2}
      x: {range: [1, 5], unit: m}
  - name: feynman_I_15_3t
    formula: (t-u*x/c**2)/sqrt(1-u**2/c**2)
    unit: s
    rows: 10000
    inputs:
      x: {range: [1, 5], unit: m}
      c: {range: [3, 10], unit: m/s}
      u: {range: [1, 2], unit: m/s}
      t: {range: [1, 5], unit: s}
  - name: feynman_I_15_3x
    formula: (x-u*t)/sqrt(1-u**2/c**2)
    unit: m
    rows: 10000
    inputs:
      x: {range: [5, 10], unit: m}
      u: {range: [1, 2], unit: m/s}
      c: {range: [3, 20], unit: m/s}
      t: {range: [1, 2], unit: s}
  - name: feynman_I_15_10
    formula: m_0*v/sqrt(1-v**2/c**2)
    unit: kg*m/s
    rows: 10000
    inputs:
      m_0: {range: [1, 5], unit: kg}
      v: {range: [1, 2], unit: m/s}
      c: {range: [3, 10], unit: m/s}
  - name: feynman_I_16_6
    formula: (u+v)/(1+u*v/c**2)
    unit: m/s
    rows: 10000
    inputs:
      c: {range: [1, 5], unit: m/s}
      v: {range: [1, 5], unit: m/s}
      u: {range: [1, 5], unit: m/s}
  - name: feynman_I_18_4
    formula: (m1*r1+m2*r2)/(m1+m2)
    unit: m
    rows: 10000
    inputs:
      m1: {range: [1, 5], unit: kg}
      m2: {range: [1, 5], unit: kg}
      r1: {range: [1, 5], unit: m}
      r2: {range: [1, 5], unit: m}
  - name: feynman_I_18_12
    formula: r*F*sin(theta)
    unit: kg*m^2/s^2
    rows: 10000
    inputs:
      r: {range: [1, 5], unit: m}
      F: {range: [1, 5], unit: kg*m/s^2}
      theta: {range: [0, 5], unit: '1'}
  - name: feynman_I_18_14
    formula: m*r*v*sin(theta)
    unit: kg*m^2/s
    rows: 10000
    inputs:
      m: {range: [1, 5], unit: kg}
      r: {range: [1, 5], unit: m}
      v: {range: [1, 5], unit: m/s}
      theta: {range: [1, 5], unit: '1'}
  - name: feynman_I_24_6
    formula: 1/2*m*(omega**2+omega_0**2)*1/2*x**2
    unit: kg*m^2/s^2
    rows: 10000
    inputs:
      m: {range: [1, 3], unit: kg}
      omega: {range: [1, 3], unit: 1/s}
      omega_0: {range: [1, 3], unit: 1/s}
      x: {range: [1, 3], unit: m}
  - name: feynman_I_25_13
    formula: q/C
    unit: V
    rows: 10000
    inputs:
      q: {range: [1, 5], unit: kg*m^2/s^2/V}
      C: {range: [1, 5], unit: kg*m^2/s^2/V^2}
  - name: feynman_I_27_6
    formula: 1/(1/d1+n/d2)
    unit: m
    rows: 10000
    inputs:
      d1: {range: [1, 5], unit: m}
      d2: {range: [1, 5], unit: m}
      n: {range: [1, 5], unit: '1'}
  - name: feynman_I_29_4
    formula: omega/c
    unit: 1/m
    rows: 10000
    inputs:
      omega: {range: [1, 10], unit: 1/s}
      c: {range: [1, 10], unit: m/s}
  - name: feynman_I_29_16
    formula: sqrt(x1**2+x2**2-2*x1*x2*cos(theta1-theta2))
    unit: m
    rows: 10000
    inputs:
      x1: {range: [1, 5], unit: m}
      x2: {range: [1, 5], unit: m}
      theta1: {range: [1, 5], unit: '1'}
      theta2: {range: [1, 5], unit: '1'}
  - name: feynman_I_30_3
    formula: Int_0*sin(n*theta/2)**2/sin(theta/2)**2
    unit: kg/s^3
    rows: 10000
    inputs:
      Int_0: {range: [1, 5], unit: kg/s^3}
      theta: {range: [1, 5], unit: '1'}
      n: {range: [1, 5], unit: '1'}
  - name: feynman_I_32_5
    formula: q**2*a**2/(6*pi*epsilon*c**3)
    unit: kg*m^2/s^3
    rows: 10000
    inputs:
      q: {range: [1, 5], unit: kg*m^2/s^2/V}
      a: {range: [1, 5], unit: m/s^2}
      epsilon: {range: [1, 5], unit: kg*m/s^2/V^2}
      c: {range: [1, 5], unit: m/s}
  - name: feynman_I_32_17
    formula: (1/2*epsilon*c*Ef**2)*(8*pi*r**2/3)*(omega**4/(omega**2-omega_0**2)**2)
    unit: kg*m^2/s^3
    rows: 10000
    inputs:
      epsilon: {range: [1, 2], unit: kg*m/s^2/V^2}
      c: {range: [1, 2], unit: m/s}
      Ef: {range: [1, 2], unit: V/m}
      r: {range: [1, 2], unit: m}
      omega: {range: [1, 2], unit: 1/s}
      omega_0: {range: [3, 5], unit: 1/s}
  - name: feynman_I_34_1
    formula: omega_0/(1-v/c)
    unit: 1/s
    rows: 10000
    inputs:
      c: {range: [3, 10], unit: m/s}
      v: {range: [1, 2], unit: m/s}
      omega_0: {range: [1, 5], unit: 1/s}
  - name: feynman_I_34_8
    formula: q*v*B/p
    unit: 1/s
    rows: 10000
    inputs:
      q: {range: [1, 5], unit: kg*m^2/s^2/V}
      v: {range: [1, 5], unit: m/s}
      B: {range: [1, 5], unit: s*V/m^2}
      p: {range: [1, 5], unit: kg*m/s}
  - name: feynman_I_34_14
    formula: (1+v/c)/sqrt(1-v**2/c**2)*omega_0
    unit: 1/s
    rows: 10000
    inputs:
      c: {range: [3, 10], unit: m/s}
      v: {range: [1, 2], unit: m/s}
      omega_0: {range: [1, 5], unit: 1/s}
  - name: feynman_I_34_27
    formula: (h/(2*pi))*omega
    unit: kg*m^2/s^2
    rows: 10000
    inputs:
      omega: {range: [1, 5], unit: 1/s}
      h: {range: [1, 5], unit: kg*m^2/s}
  - name: feynman_I_37_4
    formula: I1+I2+2*sqrt(I1*I2)*cos(delta)
    unit: kg/s^3
    rows: 10000
    inputs:
      I1: {range: [1, 5], unit: kg/s^3}
      I2: {range: [1, 5], unit: kg/s^3}
      delta: {range: [1, 5], unit: '1'}
  - name: feynman_I_38_12
    formula: 4*pi*epsilon*(h/(2*pi))**2/(m*q**2)
    unit: m
    rows: 10000
    inputs:
      m: {range: [1, 5], unit: kg}
      q: {range: [1, 5], unit: kg*m^2/s^2/V}
      h: {range: [1, 5], unit: kg*m^2/s}
      epsilon: {range: [1, 5], unit: kg*m/s^2/V^2}
  - name: feynman_I_39_1
    formula: 3/2*pr*V
    unit: kg*m^2/s^2
    rows: 10000
    inputs:
      pr: {range: [1, 5], unit: kg/m/s^2}
      V: {range: [1, 5], unit: m^3}
  - name: feynman_I_39_11
    formula: 1/(gamma-1)*pr*V
    unit: kg*m^2/s^2
    rows: 10000
    inputs:
      gamma: {range: [2, 5], unit: '1'}
      pr: {range: [1, 5], unit: kg/m/s^2}
      V: {range: [1, 5], unit: m^3}
  - name: feynman_I_39_22
    formula: n*kb*T/V
    unit: kg/m/s^2
    rows: 10000
    inputs:
      n: {range: [1, 5], unit: '1'}
      T: {range: [1, 5], unit: K}
      V: {range: [1, 5], unit: m^3}
      kb: {range: [1, 5], unit: kg*m^2/s^2/K}
  - name: feynman_I_40_1
    formula: n_0*exp(-m*g*x/(kb*T))
    unit: '1'
    rows: 10000
    inputs:
      n_0: {range: [1, 5], unit: '1'}
      m: {range: [1, 5], unit: kg}
      x: {range: [1, 5], unit: m}
      T: {range: [1, 5], unit: K}
      g: {range: [1, 5], unit: m/s^2}
      kb: {range: [1, 5], unit: kg*m^2/s^2/K}
  - name: feynman_I_41_16
    formula: h/(2*pi)*omega**3/(pi**2*c**2*(exp((h/(2*pi))*omega/(kb*T))-1))
    unit: kg/s^2
    rows: 10000
    inputs:
      omega: {range: [1, 5], unit: 1/s}
      T: {range: [1, 5], unit: K}
      h: {range: [1, 5], unit: kg*m^2/s}
      kb: {range: [1, 5], unit: kg*m^2/s^2/K}
      c: {range: [1, 5], unit: m/s}
  - name: feynman_I_43_16
    formula: mu_drift*q*Volt/d
    unit: m/s
    rows: 10000
    inputs:
      mu_drift: {range: [1, 5], unit: kg/s}
      q: {range: [1, 5], unit: kg*m^2/s^2/V}
      Volt: {range: [1, 5], unit: V}
      d: {range: [1, 5], unit: m}
  - name: feynman_I_43_31
    formula: mob*kb*T
    unit: m^2/s
    rows: 10000
    inputs:
      mob: {range: [1, 5], unit: s/kg}
      T: {range: [1, 5], unit: K}
      kb: {range: [1, 5], unit: kg*m^2/s^2/K}
  - name: feynman_I_43_43
    formula: 1/(gamma-1)*kb*v/A
    unit: kg*m/s^3/K
    rows: 10000
    inputs:
      gamma: {range: [2, 5], unit: '1'}
      kb: {range: [1, 5], unit: kg*m^2/s^2/K}
      A: {range: [1, 5], unit: m^2}
      v: {range: [1, 5], unit: m/s}
  - name: feynman_I_44_4
    formula: n*kb*T*log(V2/V1)
    unit: kg*m^2/s^2
    rows: 10000
    inputs:
      n: {range: [1, 5], unit: '1'}
      kb: {range: [1, 5], unit: kg*m^2/s^2/K}
      T: {range: [1, 5], unit: K}
      V1: {range: [1, 5], unit: m^3}
      V2: {range: [1, 5], unit: m^3}
  - name: feynman_I_47_23
    formula: sqrt(gamma*pr/rho)
    unit: m/s
    rows: 10000
    inputs:
      gamma: {range: [1, 5], unit: '1'}
      pr: {range: [1, 5], unit: kg/m/s^2}
      rho: {range: [1, 5], unit: kg/m^3}
  - name: feynman_I_48_2
    formula: m*c**2/sqrt(1-v**2/c**2)
    unit: kg*m^2/s^2
    rows: 10000
    inputs:
      m: {range: [1, 5], unit: kg}
      v: {range: [1, 2], unit: m/s}
      c: {range: [3, 10], unit: m/s}
  - name: feynman_I_50_26
    formula: x1*(cos(omega*t)+alpha*cos(omega*t)**2)
    unit: m
    rows: 10000
    inputs:
      x1: {range: [1, 3], unit: m}
      omega: {range: [1, 3], unit: 1/s}
      t: {range: [1, 3], unit: s}
      alpha: {range: [1, 3], unit: '1'}
  - name: feynman_II_2_42
    formula: kappa*(T2-T1)*A/d
    unit: kg*m^2/s^3
    rows: 10000
    inputs:
      kappa: {range: [1, 5], unit: kg*m/s^3/K}
      T1: {range: [1, 5], unit: K}
      T2: {range: [1, 5], unit: K}
      A: {range: [1, 5], unit: m^2}
      d: {range: [1, 5], unit: m}
  - name: feynman_II_3_24
    formula: Pwr/(4*pi*r**2)
    unit: kg/s^3
    rows: 10000
    inputs:
      Pwr: {range: [1, 5], unit: kg*m^2/s^3}
      r: {range: [1, 5], unit: m}
  - name: feynman_II_4_23
    formula: q/(4*pi*epsilon*r)
    unit: V
    rows: 10000
    inputs:
      q: {range: [1, 5], unit: kg*m^2/s^2/V}
      epsilon: {range: [1, 5], unit: kg*m/s^2/V^2}
      r: {range: [1, 5], unit: m}
  - name: feynman_II_6_11
    formula: 1/(4*pi*epsilon)*p_d*cos(theta)/r**2
    unit: V
    rows: 10000
    inputs:
      epsilon: {range: [1, 3], unit: kg*m/s^2/V^2}
      p_d: {range: [1, 3], unit: kg*m^3/s^2/V}
      theta: {range: [1, 3], unit: '1'}
      r: {range: [1, 3], unit: m}
  - name: feynman_II_6_15a
    formula: p_d/(4*pi*epsilon)*3*z/r**5*sqrt(x**2+y**2)
    unit: V/m
    rows: 10000
    inputs:
      epsilon: {range: [1, 3], unit: kg*m/s^2/V^2}
      p_d: {range: [1, 3], unit: kg*m^3/s^2/V}
      r: {range: [1, 3], unit: m}
      x: {range: [1, 3], unit: m}
      y: {range: [1, 3], unit: m}
      z: {range: [1, 3], unit: m}
  - name: feynman_II_6_15b
    formula: p_d/(4*pi*epsilon)*3*cos(theta)*sin(theta)/r**3
    unit: V/m
    rows: 10000
    inputs:
      epsilon: {range: [1, 3], unit: kg*m/s^2/V^2}
      p_d: {range: [1, 3], unit: kg*m^3/s^2/V}
      theta: {range: [1, 3], unit: '1'}
      r: {range: [1, 3], unit: m}
  - name: feynman_II_8_7
    formula: 3/5*q**2/(4*pi*epsilon*d)
    unit: kg*m^2/s^2
    rows: 10000
    inputs:
      q: {range: [1, 5], unit: kg*m^2/s^2/V}
      epsilon: {range: [1, 5], unit: kg*m/s^2/V^2}
      d: {range: [1, 5], unit: m}
  - name: feynman_II_8_31
    formula: epsilon*Ef**2/2
    unit: kg/m/s^2
    rows: 10000
    inputs:
      epsilon: {range: [1, 5], unit: kg*m/s^2/V^2}
      Ef: {range: [1, 5], unit: V/m}
  - name: feynman_II_10_9
    formula: sigma_den/epsilon*1/(1+chi)
    unit: V/m
    rows: 10000
    inputs:
      sigma_den: {range: [1, 5], unit: kg/s^2/V}
      epsilon: {range: [1, 5], unit: kg*m/s^2/V^2}
      chi: {range: [1, 5], unit: '1'}
  - name: feynman_II_11_3
    formula: q*Ef/(m*(omega_0**2-omega**2))
    unit: m
    rows: 10000
    inputs:
      q: {range: [1, 3], unit: kg*m^2/s^2/V}
      Ef: {range: [1, 3], unit: V/m}
      m: {range: [1, 3], unit: kg}
      omega_0: {range: [3, 5], unit: 1/s}
      omega: {range: [1, 2], unit: 1/s}
  - name: feynman_II_11_20
    formula: n_rho*p_d**2*Ef/(3*kb*T)
    unit: kg/s^2/V
    rows: 10000
    inputs:
      n_rho: {range: [1, 5], unit: 1/m^3}
      p_d: {range: [1, 5], unit: kg*m^3/s^2/V}
      Ef: {range: [1, 5], unit: V/m}
      kb: {range: [1, 5], unit: kg*m^2/s^2/K}
      T: {range: [1, 5], unit: K}
  - name: feynman_II_11_27
    formula: n*alpha/(1-(n*alpha/3))*epsilon*Ef
    unit: kg/s^2/V
    rows: 10000
    inputs:
      n: {range: [0, 1], unit: '1'}
      alpha: {range: [0, 1], unit: '1'}
      epsilon: {range: [1, 2], unit: kg*m/s^2/V^2}
      Ef: {range: [1, 2], unit: V/m}
  - name: feynman_II_11_28
    formula: 1+n*alpha/(1-(n*alpha/3))
    unit: '1'
    rows: 10000
    inputs:
      n: {range: [0, 1], unit: '1'}
      alpha: {range: [0, 1], unit: '1'}
  - name: feynman_II_13_17
    formula: 1/(4*pi*epsilon*c**2)*2*I/r
    unit: s*V/m^2
    rows: 10000
    inputs:
      epsilon: {range: [1, 5], unit: kg*m/s^2/V^2}
      c: {range: [1, 5], unit: m/s}
      I: {range: [1, 5], unit: kg*m^2/s^3/V}
      r: {range: [1, 5], unit: m}
  - name: feynman_II_13_23
    formula: rho_c_0/sqrt(1-v**2/c**2)
    unit: kg/m/s^2/V
    rows: 10000
    inputs:
      rho_c_0: {range: [1, 5], unit: kg/m/s^2/V}
      v: {range: [1, 2], unit: m/s}
      c: {range: [3, 10], unit: m/s}
  - name: feynman_II_13_34
    formula: rho_c_0*v/sqrt(1-v**2/c**2)
    unit: kg/s^3/V
    rows: 10000
    inputs:
      rho_c_0: {range: [1, 5], unit: kg/m/s^2/V}
      v: {range: [1, 2], unit: m/s}
      c: {range: [3, 10], unit: m/s}
  - name: feynman_II_15_4
    formula: -mom*B*cos(theta)
    unit: kg*m^2/s^2
    rows: 10000
    inputs:
      mom: {range: [1, 5], unit: kg*m^4/s^3/V}
      B: {range: [1, 5], unit: s*V/m^2}
      theta: {range: [1, 5], unit: '1'}
  - name: feynman_II_15_5
    formula: -p_d*Ef*cos(theta)
    unit: kg*m^2/s^2
    rows: 10000
    inputs:
      p_d: {range: [1, 5], unit: kg*m^3/s^2/V}
      Ef: {range: [1, 5], unit: V/m}
      theta: {range: [1, 5], unit: '1'}
  - name: feynman_II_21_32
    formula: q/(4*pi*epsilon*r*(1-v/c))
    unit: V
    rows: 10000
    inputs:
      q: {range: [1, 5], unit: kg*m^2/s^2/V}
      epsilon: {range: [1, 5], unit: kg*m/s^2/V^2}
      r: {range: [1, 5], unit: m}
      v: {range: [1, 2], unit: m/s}
      c: {range: [3, 10], unit: m/s}
  - name: feynman_II_24_17
    formula: sqrt(omega**2/c**2-pi**2/d**2)
    unit: 1/m
    rows: 10000
    inputs:
      omega: {range: [4, 6], unit: 1/s}
      c: {range: [1, 2], unit: m/s}
      d: {range: [2, 4], unit: m}
  - name: feynman_II_27_16
    formula: epsilon*c*Ef**2
    unit: kg/s^3
    rows: 10000
    inputs:
      epsilon: {range: [1, 5], unit: kg*m/s^2/V^2}
      c: {range: [1, 5], unit: m/s}
      Ef: {range: [1, 5], unit: V/m}
  - name: feynman_II_27_18
    formula: epsilon*Ef**2
    unit: kg/m/s^2
    rows: 10000
    inputs:
      epsilon: {range: [1, 5], unit: kg*m/s^2/V^2}
      Ef: {range: [1, 5], unit: V/m}
  - name: feynman_II_34_2
    formula: q*v*r/2
    unit: kg*m^4/s^3/V
    rows: 10000
    inputs:
      q: {range: [1, 5], unit: kg*m^2/s^2/V}
      v: {range: [1, 5], unit: m/s}
      r: {range: [1, 5], unit: m}
  - name: feynman_II_34_2a
    formula: q*v/(2*pi*r)
    unit: kg*m^2/s^3/V
    rows: 10000
    inputs:
      q: {range: [1, 5], unit: kg*m^2/s^2/V}
      v: {range: [1, 5], unit: m/s}
      r: {range: [1, 5], unit: m}
  - name: feynman_II_34_11
    formula: g_*q*B/(2*m)
    unit: 1/s
    rows: 10000
    inputs:
      g_: {range: [1, 5], unit: '1'}
      q: {range: [1, 5], unit: kg*m^2/s^2/V}
      B: {range: [1, 5], unit: s*V/m^2}
      m: {range: [1, 5], unit: kg}
  - name: feynman_II_34_29a
    formula: q*h/(4*pi*m)
    unit: kg*m^4/s^3/V
    rows: 10000
    inputs:
      q: {range: [1, 5], unit: kg*m^2/s^2/V}
      h: {range: [1, 5], unit: kg*m^2/s}
      m: {range: [1, 5], unit: kg}
  - name: feynman_II_34_29b
    formula: g_*mom*B*Jz/(h/(2*pi))
    unit: kg*m^2/s^2
    rows: 10000
    inputs:
      g_: {range: [1, 5], unit: '1'}
      h: {range: [1, 5], unit: kg*m^2/s}
      Jz: {range: [1, 5], unit: kg*m^2/s}
      mom: {range: [1, 5], unit: kg*m^4/s^3/V}
      B: {range: [1, 5], unit: s*V/m^2}
  - name: feynman_II_35_18
    formula: n_0/(exp(mom*B/(kb*T))+exp(-mom*B/(kb*T)))
    unit: '1'
    rows: 10000
    inputs:
      n_0: {range: [1, 3], unit: '1'}
      kb: {range: [1, 3], unit: kg*m^2/s^2/K}
      T: {range: [1, 3], unit: K}
      mom: {range: [1, 3], unit: kg*m^4/s^3/V}
      B: {range: [1, 3], unit: s*V/m^2}
  - name: feynman_II_35_21
    formula: n_rho*mom*tanh(mom*B/(kb*T))
    unit: kg*m/s^3/V
    rows: 10000
    inputs:
      n_rho: {range: [1, 5], unit: 1/m^3}
      mom: {range: [1, 5], unit: kg*m^4/s^3/V}
      B: {range: [1, 5], unit: s*V/m^2}
      kb: {range: [1, 5], unit: kg*m^2/s^2/K}
      T: {range: [1, 5], unit: K}
  - name: feynman_II_36_38
    formula: mom*H/(kb*T)+(mom*alpha)/(epsilon*c**2*kb*T)*M
    unit: '1'
    rows: 10000
    inputs:
      mom: {range: [1, 3], unit: kg*m^4/s^3/V}
      H: {range: [1, 3], unit: s*V/m^2}
      kb: {range: [1, 3], unit: kg*m^2/s^2/K}
      T: {range: [1, 3], unit: K}
      alpha: {range: [1, 3], unit: '1'}
      epsilon: {range: [1, 3], unit: kg*m/s^2/V^2}
      c: {range: [1, 3], unit: m/s}
      M: {range: [1, 3], unit: kg*m/s^3/V}
  - name: feynman_II_37_1
    formula: mom*(1+chi)*B
    unit: kg*m^2/s^2
    rows: 10000
    inputs:
      mom: {range: [1, 5], unit: kg*m^4/s^3/V}
      B: {range: [1, 5], unit: s*V/m^2}
      chi: {range: [1, 5], unit: '1'}
  - name: feynman_II_38_3
    formula: Y*A*x/d
    unit: kg*m/s^2
    rows: 10000
    inputs:
      Y: {range: [1, 5], unit: kg/m/s^2}
      A: {range: [1, 5], unit: m^2}
      d: {range: [1, 5], unit: m}
      x: {range: [1, 5], unit: m}
  - name: feynman_II_38_14
    formula: Y/(2*(1+sigma))
    unit: kg/m/s^2
    rows: 10000
    inputs:
      Y: {range: [1, 5], unit: kg/m/s^2}
      sigma: {range: [1, 5], unit: '1'}
  - name: feynman_III_4_32
    formula: 1/(exp((h/(2*pi))*omega/(kb*T))-1)
    unit: '1'
    rows: 10000
    inputs:
      h: {range: [1, 5], unit: kg*m^2/s}
      omega: {range: [1, 5], unit: 1/s}
      kb: {range: [1, 5], unit: kg*m^2/s^2/K}
      T: {range: [1, 5], unit: K}
  - name: feynman_III_4_33
    formula: (h/(2*pi))*omega/(exp((h/(2*pi))*omega/(kb*T))-1)
    unit: kg*m^2/s^2
    rows: 10000
    inputs:
      h: {range: [1, 5], unit: kg*m^2/s}
      omega: {range: [1, 5], unit: 1/s}
      kb: {range: [1, 5], unit: kg*m^2/s^2/K}
      T: {range: [1, 5], unit: K}
  - name: feynman_III_7_38
    formula: 2*mom*B/(h/(2*pi))
    unit: 1/s
    rows: 10000
    inputs:
      mom: {range: [1, 5], unit: kg*m^4/s^3/V}
      B: {range: [1, 5], unit: s*V/m^2}
      h: {range: [1, 5], unit: kg*m^2/s}
  - name: feynman_III_8_54
    formula: sin(E_n*t/(h/(2*pi)))**2
    unit: '1'
    rows: 10000
    inputs:
      E_n: {range: [1, 2], unit: kg*m^2/s^2}
      t: {range: [1, 2], unit: s}
      h: {range: [1, 4], unit: kg*m^2/s}
  - name: feynman_III_9_52
    formula: (p_d*Ef*t/(h/(2*pi)))*sin((omega-omega_0)*t/2)**2/((omega-omega_0)*t/2)**2
    unit: '1'
    rows: 10000
    inputs:
      p_d: {range: [1, 3], unit: kg*m^3/s^2/V}
      Ef: {range: [1, 3], unit: V/m}
      t: {range: [1, 3], unit: s}
      h: {range: [1, 3], unit: kg*m^2/s}
      omega: {range: [1, 5], unit: 1/s}
      omega_0: {range: [1, 5], unit: 1/s}
  - name: feynman_III_10_19
    formula: mom*sqrt(Bx**2+By**2+Bz**2)
    unit: kg*m^2/s^2
    rows: 10000
    inputs:
      mom: {range: [1, 5], unit: kg*m^4/s^3/V}
      Bx: {range: [1, 5], unit: s*V/m^2}
      By: {range: [1, 5], unit: s*V/m^2}
      Bz: {range: [1, 5], unit: s*V/m^2}
  - name: feynman_III_12_43
    formula: n*(h/(2*pi))
    unit: kg*m^2/s
    rows: 10000
    inputs:
      n: {range: [1, 5], unit: '1'}
      h: {range: [1, 5], unit: kg*m^2/s}
  - name: feynman_III_13_18
    formula: 2*E_n*d**2*k/(h/(2*pi))
    unit: m/s
    rows: 10000
    inputs:
      E_n: {range: [1, 5], unit: kg*m^2/s^2}
      d: {range: [1, 5], unit: m}
      k: {range: [1, 5], unit: 1/m}
      h: {range: [1, 5], unit: kg*m^2/s}
  - name: feynman_III_14_14
    formula: I_0*(exp(q*Volt/(kb*T))-1)
    unit: kg*m^2/s^3/V
    rows: 10000
    inputs:
      I_0: {range: [1, 5], unit: kg*m^2/s^3/V}
      q: {range: [1, 2], unit: kg*m^2/s^2/V}
      Volt: {range: [1, 2], unit: V}
      kb: {range: [1, 2], unit: kg*m^2/s^2/K}
      T: {range: [1, 2], unit: K}
  - name: feynman_III_15_12
    formula: 2*U*(1-cos(k*d))
    unit: kg*m^2/s^2
    rows: 10000
    inputs:
      U: {range: [1, 5], unit: kg*m^2/s^2}
      k: {range: [1, 5], unit: 1/m}
      d: {range: [1, 5], unit: m}
  - name: feynman_III_15_14
    formula: (h/(2*pi))**2/(2*E_n*d**2)
    unit: kg
    rows: 10000
    inputs:
      h: {range: [1, 5], unit: kg*m^2/s}
      E_n: {range: [1, 5], unit: kg*m^2/s^2}
      d: {range: [1, 5], unit: m}
  - name: feynman_III_15_27
    formula: 2*pi*alpha/(n*d)
    unit: 1/m
    rows: 10000
    inputs:
      alpha: {range: [1, 5], unit: '1'}
      n: {range: [1, 5], unit: '1'}
      d: {range: [1, 5], unit: m}
  - name: feynman_III_17_37
    formula: beta*(1+alpha*cos(theta))
    unit: '1'
    rows: 10000
    inputs:
      beta: {range: [1, 5], unit: '1'}
      alpha: {range: [1, 5], unit: '1'}
      theta: {range: [1, 5], unit: '1'}
  - name: feynman_III_19_51
    formula: -m*q**4/(2*(4*pi*epsilon)**2*(h/(2*pi))**2)*(1/n**2)
    unit: kg*m^2/s^2
    rows: 10000
    inputs:
      m: {range: [1, 5], unit: kg}
      q: {range: [1, 5], unit: kg*m^2/s^2/V}
      h: {range: [1, 5], unit: kg*m^2/s}
      n: {range: [1, 5], unit: '1'}
      epsilon: {range: [1, 5], unit: kg*m/s^2/V^2}
  - name: feynman_III_21_20
    formula: -rho_c_0*q*A_vec/m
    unit: kg/s^3/V
    rows: 10000
    inputs:
      rho_c_0: {range: [1, 5], unit: kg/m/s^2/V}
      q: {range: [1, 5], unit: kg*m^2/s^2/V}
      A_vec: {range: [1, 5], unit: s*V/m}
      m: {range: [1, 5], unit: kg}
  - name: feynman_test_1
    formula: (Z_1*Z_2*alpha*hbar*c/(4*E_n*sin(theta/2)**2))**2
    unit: m^2
    rows: 10000
    inputs:
      Z_1: {range: [1, 2], unit: '1'}
      Z_2: {range: [1, 2], unit: '1'}
      alpha: {range: [1, 2], unit: '1'}
      hbar: {range: [1, 2], unit: kg*m^2/s}
      c: {range: [1, 2], unit: m/s}
      E_n: {range: [1, 3], unit: kg*m^2/s^2}
      theta: {range: [1, 3], unit: '1'}
  - name: feynman_test_2
    formula: m*k_G/L**2*(1+sqrt(1+2*E_n*L**2/(m*k_G**2))*cos(theta1-theta2))
    unit: 1/m
    rows: 10000
    inputs:
      m: {range: [1, 3], unit: kg}
      k_G: {range: [1, 3], unit: kg*m^3/s^2}
      L: {range: [1, 3], unit: kg*m^2/s}
      E_n: {range: [1, 3], unit: kg*m^2/s^2}
      theta1: {range: [0, 6], unit: '1'}
      theta2: {range: [0, 6], unit: '1'}
  - name: feynman_test_3
    formula: d*(1-alpha**2)/(1+alpha*cos(theta1-theta2))
    unit: m
    rows: 10000
    inputs:
      d: {range: [1, 3], unit: m}
      alpha: {range: [2, 4], unit: '1'}
      theta1: {range: [4, 5], unit: '1'}
      theta2: {range: [4, 5], unit: '1'}
  - name: feynman_test_4
    formula: sqrt(2/m*(E_n-U-L**2/(2*m*r**2)))
    unit: m/s
    rows: 10000
    inputs:
      m: {range: [1, 3], unit: kg}
      E_n: {range: [8, 12], unit: kg*m^2/s^2}
      U: {range: [1, 3], unit: kg*m^2/s^2}
      L: {range: [1, 3], unit: kg*m^2/s}
      r: {range: [1, 3], unit: m}
  - name: feynman_test_5
    formula: 2*pi*d**(3/2)/sqrt(G*(m1+m2))
    unit: s
    rows: 10000
    inputs:
      d: {range: [1, 3], unit: m}
      G: {range: [1, 3], unit: m^3/kg/s^2}
      m1: {range: [1, 3], unit: kg}
      m2: {range: [1, 3], unit: kg}
  - name: feynman_test_6
    formula: sqrt(1+2*epsilon**2*E_n*L**2/(m*(Z_1*Z_2*q**2)**2))
    unit: '1'
    rows: 10000
    inputs:
      epsilon: {range: [1, 3], unit: kg*m/s^2/V^2}
      L: {range: [1, 3], unit: kg*m^2/s}
      m: {range: [1, 3], unit: kg}
      Z_1: {range: [1, 3], unit: '1'}
      Z_2: {range: [1, 3], unit: '1'}
      q: {range: [1, 3], unit: kg*m^2/s^2/V}
      E_n: {range: [1, 3], unit: kg*m^2/s^2}
  - name: feynman_test_7
    formula: sqrt(8*pi*G*rho/3-alpha*c**2/d**2)
    unit: 1/s
    rows: 10000
    inputs:
      G: {range: [1, 3], unit: m^3/kg/s^2}
      rho: {range: [1, 3], unit: kg/m^3}
      alpha: {range: [1, 2], unit: '1'}
      c: {range: [1, 2], unit: m/s}
      d: {range: [1, 3], unit: m}
  - name: feynman_test_8
    formula: E_n/(1+E_n/(m*c**2)*(1-cos(theta)))
    unit: kg*m^2/s^2
    rows: 10000
    inputs:
      E_n: {range: [1, 3], unit: kg*m^2/s^2}
      m: {range: [1, 3], unit: kg}
      c: {range: [1, 3], unit: m/s}
      theta: {range: [1, 3], unit: '1'}
  - name: feynman_test_9
    formula: -32/5*G**4/c**5*(m1*m2)**2*(m1+m2)/r**5
    unit: kg*m^2/s^3
    rows: 10000
    inputs:
      G: {range: [1, 2], unit: m^3/kg/s^2}
      c: {range: [1, 2], unit: m/s}
      m1: {range: [1, 5], unit: kg}
      m2: {range: [1, 5], unit: kg}
      r: {range: [1, 2], unit: m}
  - name: feynman_test_11
    formula: I_0*(sin(alpha/2)*sin(n*delta/2)/(alpha/2*sin(delta/2)))**2
    unit: kg*m^2/s^3/V
    rows: 10000
    inputs:
      I_0: {range: [1, 3], unit: kg*m^2/s^3/V}
      alpha: {range: [1, 3], unit: '1'}
      delta: {range: [1, 3], unit: '1'}
      n: {range: [1, 2], unit: '1'}
  - name: feynman_test_12
    formula: q/(4*pi*epsilon*y**2)*(4*pi*epsilon*Volt*d-q*d*y**3/(y**2-d**2)**2)
    unit: kg*m/s^2
    rows: 10000
    inputs:
      q: {range: [1, 5], unit: kg*m^2/s^2/V}
      y: {range: [1, 3], unit: m}
      Volt: {range: [1, 5], unit: V}
      d: {range: [4, 6], unit: m}
      epsilon: {range: [1, 5], unit: kg*m/s^2/V^2}
  - name: feynman_test_13
    formula: 1/(4*pi*epsilon)*q/sqrt(r**2+d**2-2*r*d*cos(alpha))
    unit: V
    rows: 10000
    inputs:
      q: {range: [1, 5], unit: kg*m^2/s^2/V}
      r: {range: [1, 3], unit: m}
      d: {range: [4, 6], unit: m}
      alpha: {range: [0, 6], unit: '1'}
      epsilon: {range: [1, 5], unit: kg*m/s^2/V^2}
  - name: feynman_test_14
    formula: Ef*cos(theta)*(-r+d**3/r**2*(alpha-1)/(alpha+2))
    unit: V
    rows: 10000
    inputs:
      Ef: {range: [1, 5], unit: V/m}
      theta: {range: [0, 6], unit: '1'}
      r: {range: [1, 5], unit: m}
      d: {range: [1, 5], unit: m}
      alpha: {range: [1, 5], unit: '1'}
  - name: feynman_test_15
    formula: sqrt(1-v**2/c**2)*omega/(1+v/c*cos(theta))
    unit: 1/s
    rows: 10000
    inputs:
      c: {range: [5, 20], unit: m/s}
      v: {range: [1, 3], unit: m/s}
      omega: {range: [1, 5], unit: 1/s}
      theta: {range: [0, 6], unit: '1'}
  - name: feynman_test_16
    formula: sqrt((p-q*A_vec)**2*c**2+m**2*c**4)+q*Volt
    unit: kg*m^2/s^2
    rows: 10000
    inputs:
      m: {range: [1, 5], unit: kg}
      c: {range: [1, 5], unit: m/s}
      p: {range: [1, 5], unit: kg*m/s}
      q: {range: [1, 5], unit: kg*m^2/s^2/V}
      A_vec: {range: [1, 5], unit: s*V/m}
      Volt: {range: [1, 5], unit: V}
  - name: feynman_test_17
    formula: 1/(2*m)*(p**2+m**2*omega**2*x**2*(1+alpha*x/y))
    unit: kg*m^2/s^2
    rows: 10000
    inputs:
      m: {range: [1, 5], unit: kg}
      omega: {range: [1, 5], unit: 1/s}
      p: {range: [1, 5], unit: kg*m/s}
      y: {range: [1, 5], unit: m}
      x: {range: [1, 5], unit: m}
      alpha: {range: [1, 5], unit: '1'}
  - name: feynman_test_18
    formula: 3/(8*pi*G)*(c**2*k_f/r**2+H_G**2)
    unit: kg/m^3
    rows: 10000
    inputs:
      G: {range: [1, 5], unit: m^3/kg/s^2}
      k_f: {range: [1, 5], unit: '1'}
      r: {range: [1, 5], unit: m}
      H_G: {range: [1, 5], unit: 1/s}
      c: {range: [1, 5], unit: m/s}
  - name: feynman_test_19
    formula: -1/(8*pi*G)*(c**4*k_f/r**2+H_G**2*c**2*(1-2*alpha))
    unit: kg/m/s^2
    rows: 10000
    inputs:
      G: {range: [1, 5], unit: m^3/kg/s^2}
      k_f: {range: [1, 5], unit: '1'}
      r: {range: [1, 5], unit: m}
      H_G: {range: [1, 5], unit: 1/s}
      alpha: {range: [1, 5], unit: '1'}
      c: {range: [1, 5], unit: m/s}
  - name: feynman_test_20
    formula: 1/(4*pi)*alpha**2*h**2/(m**2*c**2)*(omega_0/omega)**2*(omega_0/omega+omega/omega_0-sin(beta)**2)
    unit: m^2
    rows: 10000
    inputs:
      omega: {range: [1, 5], unit: 1/s}
      omega_0: {range: [1, 5], unit: 1/s}
      alpha: {range: [1, 5], unit: '1'}
      h: {range: [1, 5], unit: kg*m^2/s}
      m: {range: [1, 5], unit: kg}
      c: {range: [1, 5], unit: m/s}
      beta: {range: [0, 6], unit: '1'}

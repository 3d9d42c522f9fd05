# Written by scripts/invert_laws.py, with --seed 0.
feynman_I_6_2:
  target: theta
  solution: 1.4142135623731*sigma*sqrt(log(0.398942280401433/(f*sigma)))
feynman_I_6_2a:
  target: theta
  solution: 1.4142135623731*sqrt(log(0.398942280401433/f))
feynman_I_9_18:
  target: x2
  solution: x1 - sqrt(G*m1*m2 - f*y1**2 + 2*f*y1*y2 - f*y2**2 - f*z1**2 + 2*f*z1*z2 - f*z2**2)/sqrt(f)
feynman_I_10_7:
  target: m_0
  solution: f*sqrt(c**2 - v**2)/c
feynman_I_11_19:
  target: y1
  solution: (f - x2*y2 - x3*y3)/x1
feynman_I_12_11:
  target: B
  solution: (-Ef*q + f)/(q*v*sin(theta))
feynman_I_13_4:
  target: w
  solution: sqrt(2*f - m*u**2 - m*v**2)/sqrt(m)
feynman_I_13_12:
  target: G
  solution: f*r1*r2/(m1*m2*r1 - m1*m2*r2)
feynman_I_15_3t:
  target: t
  solution: (c*f*sqrt(c**2 - u**2) + u*x)/c**2
feynman_I_15_3x:
  target: x
  solution: t*u + f*sqrt(c**2 - u**2)/c
feynman_I_15_10:
  target: v
  solution: c*f/sqrt(c**2*m_0**2 + f**2)
feynman_I_16_6:
  target: c
  solution: sqrt(f)*sqrt(u)*sqrt(v)*sqrt(1/(-f + u + v))
feynman_I_18_4:
  target: r2
  solution: f*m1/m2 + f - m1*r1/m2
feynman_I_18_12:
  target: F
  solution: f/(r*sin(theta))
feynman_I_18_14:
  target: r
  solution: f/(m*v*sin(theta))
feynman_I_24_6:
  target: omega_0
  solution: sqrt(4*f - m*omega**2*x**2)/(sqrt(m)*x)
feynman_I_27_6:
  target: d1
  solution: d2*f/(d2 - f*n)
feynman_I_30_3:
  target: Int_0
  solution: f*sin(theta/2)**2/sin(n*theta/2)**2
feynman_I_32_17:
  target: omega
  solution: omega_0*sqrt((2*sqrt(3)*sqrt(pi)*Ef*sqrt(c)*sqrt(epsilon)*sqrt(f)*r - 3*f)/(4*pi*Ef**2*c*epsilon*r**2 - 3*f))
feynman_I_34_1:
  target: omega_0
  solution: f - f*v/c
feynman_I_34_14:
  target: c
  solution: v*(f**2 + omega_0**2)/(f**2 - omega_0**2)
feynman_I_39_11:
  target: pr
  solution: f*(gamma - 1)/V
feynman_I_40_1:
  target: x
  solution: T*kb*log(n_0/f)/(g*m)
feynman_I_41_16:
  target: kb
  solution: h*omega/(2*pi*T*log(1 + h*omega**3/(2*pi**3*c**2*f)))
feynman_I_43_43:
  target: gamma
  solution: 1 + kb*v/(A*f)
feynman_I_44_4:
  target: V1
  solution: V2*exp(-f/(T*kb*n))
feynman_I_48_2:
  target: v
  solution: c*sqrt(-c**4*m**2 + f**2)/f
feynman_I_50_26:
  target: alpha
  solution: f/(x1*cos(omega*t)**2) - 1/cos(omega*t)
feynman_II_2_42:
  target: T2
  solution: T1 + d*f/(A*kappa)
feynman_II_6_11:
  target: epsilon
  solution: p_d*cos(theta)/(4*pi*f*r**2)
feynman_II_6_15a:
  target: y
  solution: sqrt(16*pi**2*epsilon**2*f**2*r**10 - 9*p_d**2*x**2*z**2)/(3*p_d*z)
feynman_II_6_15b:
  target: p_d
  solution: 8*pi*epsilon*f*r**3/(3*sin(2*theta))
feynman_II_10_9:
  target: chi
  solution: -1 + sigma_den/(epsilon*f)
feynman_II_11_3:
  target: m
  solution: Ef*q/(-f*omega**2 + f*omega_0**2)
feynman_II_11_27:
  target: epsilon
  solution: -f*(alpha*n - 3)/(3*Ef*alpha*n)
feynman_II_11_28:
  target: alpha
  solution: 3*(f - 1)/(n*(f + 2))
feynman_II_13_23:
  target: c
  solution: f*v*sqrt(1/(f - rho_c_0))/sqrt(f + rho_c_0)
feynman_II_13_34:
  target: v
  solution: c*f/sqrt(c**2*rho_c_0**2 + f**2)
feynman_II_15_4:
  target: B
  solution: -f/(mom*cos(theta))
feynman_II_15_5:
  target: Ef
  solution: -f/(p_d*cos(theta))
feynman_II_21_32:
  target: q
  solution: 4*pi*epsilon*f*r*(c - v)/c
feynman_II_24_17:
  target: d
  solution: pi*c*sqrt(-1/(c*f - omega))/sqrt(c*f + omega)
feynman_II_35_18:
  target: kb
  solution: B*mom/(T*log((n_0 + sqrt(-4*f**2 + n_0**2))/(2*f)))
feynman_II_35_21:
  target: n_rho
  solution: f/(mom*tanh(B*mom/(T*kb)))
feynman_II_36_38:
  target: T
  solution: mom*(H*c**2*epsilon + M*alpha)/(c**2*epsilon*f*kb)
feynman_II_37_1:
  target: B
  solution: f/(chi*mom + mom)
feynman_II_38_14:
  target: sigma
  solution: Y/(2*f) - 1
feynman_III_4_32:
  target: omega
  solution: 2*pi*T*kb*log((f + 1)/f)/h
feynman_III_4_33:
  target: T
  solution: h*omega/(2*pi*kb*log(1 + h*omega/(2*pi*f)))
feynman_III_9_52:
  target: h
  solution: 8*pi*Ef*p_d*sin(t*(omega - omega_0)/2)**2/(f*t*(omega - omega_0)**2)
feynman_III_10_19:
  target: Bz
  solution: sqrt(-Bx**2 - By**2 + f**2/mom**2)
feynman_III_14_14:
  target: kb
  solution: Volt*q/(T*log((I_0 + f)/I_0))
feynman_III_15_12:
  target: U
  solution: -f/(2*(cos(d*k) - 1))
feynman_III_17_37:
  target: beta
  solution: f/(alpha*cos(theta) + 1)
feynman_test_1:
  target: c
  solution: 4*E_n*sqrt(f)*sin(theta/2)**2/(Z_1*Z_2*alpha*hbar)
feynman_test_2:
  target: E_n
  solution: -k_G**2*m/(2*L**2) + (L**2*f - k_G*m)**2/(2*L**2*m*cos(theta1 - theta2)**2)
feynman_test_3:
  target: d
  solution: -f*(alpha*cos(theta1 - theta2) + 1)/(alpha**2 - 1)
feynman_test_4:
  target: L
  solution: sqrt(m)*r*sqrt(2*E_n - 2*U - f**2*m)
feynman_test_5:
  target: m1
  solution: -m2 + 4*pi**2*d**3/(G*f**2)
feynman_test_6:
  target: E_n
  solution: Z_1**2*Z_2**2*m*q**4*(f**2 - 1)/(2*L**2*epsilon**2)
feynman_test_7:
  target: rho
  solution: 3*(alpha*c**2 + d**2*f**2)/(8*pi*G*d**2)
feynman_test_8:
  target: m
  solution: E_n*f*(cos(theta) - 1)/(c**2*(-E_n + f))
feynman_test_9:
  target: G
  solution: 2**(3/4)*5**(1/4)*c**(5/4)*r**(5/4)*(-f)**(1/4)/(4*sqrt(m1)*sqrt(m2)*(m1 + m2)**(1/4))
feynman_test_11:
  target: I_0
  solution: alpha**2*f*sin(delta/2)**2/(4*sin(alpha/2)**2*sin(delta*n/2)**2)
feynman_test_12:
  target: epsilon
  solution: d*q**2*y**3/(4*pi*(d**2 - y**2)**2*(Volt*d*q - f*y**2))
feynman_test_13:
  target: epsilon
  solution: q/(4*pi*f*sqrt(d**2 - 2*d*r*cos(alpha) + r**2))
feynman_test_14:
  target: d
  solution: r**(2/3)*((Ef*r + f/cos(theta))/(alpha - 1))**(1/3)*(alpha + 2)**(1/3)/Ef**(1/3)
feynman_test_15:
  target: omega
  solution: f*(c + v*cos(theta))/sqrt(c**2 - v**2)
feynman_test_16:
  target: m
  solution: sqrt(-(-A_vec*c*q - Volt*q + c*p + f)*(-A_vec*c*q + Volt*q + c*p - f))/c**2
feynman_test_17:
  target: alpha
  solution: -y*(-2*f*m + m**2*omega**2*x**2 + p**2)/(m**2*omega**2*x**3)
feynman_test_18:
  target: k_f
  solution: r**2*(8*pi*G*f/3 - H_G**2)/c**2
feynman_test_19:
  target: H_G
  solution: sqrt((8*pi*G*f*r**2 + c**4*k_f)/(2*alpha - 1))/(c*r)
feynman_test_20:
  target: h
  solution: 2*sqrt(pi)*c*sqrt(f)*m*omega**(3/2)*sqrt(1/(omega**2 - omega*omega_0*sin(beta)**2 + omega_0**2))/(alpha*sqrt(omega_0))

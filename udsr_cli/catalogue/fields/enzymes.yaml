format_version: 1
field: Enzymes and binding
about: [enzyme, enzymatic, enzymology, substrate, binding, ligand, receptor, michaelis]
x: [concentration]
y: [rate]
models:
  - id: michaelis_menten
    name: Michaelis–Menten
    formula: Vmax*x/(K + x)
    parameters: {Vmax: the rate at saturation, K: the Michaelis constant}
    staple: true
    same_as: hyperbola
    derive: {Vmax/K: Vmax/K}
  - id: allosteric
    name: Allosteric sigmoid (Hill)
    formula: Vmax*x**h/(K**h + x**h)
    parameters: {Vmax: the rate at saturation, K: the concentration at half of it,
                 h: the Hill coefficient}
    same_as: log_sigmoid_rising
  - id: substrate_inhibition
    name: Substrate inhibition
    general_name: Saturation with a fall
    formula: Vmax*x/(K + x + x**2/Ki)
    parameters: {Vmax: the limit without inhibition, K: the Michaelis constant,
                 Ki: the inhibition constant}
    shows: turn
    aliases: [Haldane, Andrews]
    derive: {greatest rate: peak, its concentration: peak_at}
  - id: one_site_binding
    name: One-site binding
    formula: Bmax*x/(Kd + x)
    parameters: {Bmax: the capacity, Kd: the dissociation constant}
    staple: true
    y: [binding]
    same_as: hyperbola
  - id: total_binding
    name: One-site and nonspecific binding
    formula: Bmax*x/(Kd + x) + ns*x
    parameters: {Bmax: the capacity, Kd: the dissociation constant, ns: the nonspecific slope}
    y: [binding]
    same_as: hyperbola_line
  - id: two_site_binding
    name: Two-site binding
    general_name: Two saturating hyperbolas
    formula: B1*x/(K1 + x) + B2*x/(K2 + x)
    parameters: {B1: the first capacity, K1: its dissociation constant, B2: the second capacity,
                 K2: its dissociation constant}
    y: [binding, rate]
  - id: tight_binding
    name: Tight binding
    formula: A*(x + P + Kd - sqrt((x + P + Kd)**2 - 4*P*x))/(2*P)
    parameters: {A: the signal at saturation, P: the concentration of sites,
                 Kd: the dissociation constant}
    y: [binding]
  - id: ph_optimum
    name: Bell-shaped pH profile
    formula: V/(1 + 10**(pK1 - x) + 10**(x - pK2))
    parameters: {V: the rate of the active form, pK1: the lower pK, pK2: the upper pK}
    staple: true
    x: [pH]
    shows: turn
    derive: {optimal pH: (pK1 + pK2)/2}
  - id: competitive_inhibition
    name: Competitive inhibition
    general_name: Hyperbola whose midpoint rises with another input
    formula: Vmax*x/(K*(1 + z/Ki) + x)
    parameters: {Vmax: the limit, K: the Michaelis constant, Ki: the inhibition constant}
    staple: true
    z: [concentration]
  - id: uncompetitive_inhibition
    name: Uncompetitive inhibition
    general_name: Hyperbola whose limit and midpoint fall with another input
    formula: Vmax*x/(K + x*(1 + z/Ki))
    parameters: {Vmax: the limit, K: the Michaelis constant, Ki: the inhibition constant}
    z: [concentration]
  - id: noncompetitive_inhibition
    name: Noncompetitive inhibition
    general_name: Hyperbola whose limit falls with another input
    formula: Vmax*x/((K + x)*(1 + z/Ki))
    parameters: {Vmax: the limit, K: the Michaelis constant, Ki: the inhibition constant}
    z: [concentration]
  - id: mixed_inhibition
    name: Mixed inhibition
    general_name: Hyperbola whose limit and midpoint follow another input
    formula: Vmax*x/(K*(1 + z/Kc) + x*(1 + z/Ku))
    parameters: {Vmax: the limit, K: the Michaelis constant, Kc: the competitive constant,
                 Ku: the uncompetitive constant}
    z: [concentration]
  - id: sequential
    name: Two substrates, sequential
    general_name: Saturation in two inputs that interact
    formula: Vmax*x*z/(Ki*Kb + Kb*x + Ka*z + x*z)
    parameters: {Vmax: the limit, Ka: the first Michaelis constant, Kb: the second,
                 Ki: the first substrate's dissociation constant}
    z: [concentration]
  - id: ping_pong
    name: Two substrates, ping-pong
    general_name: Saturation in two inputs
    formula: Vmax*x*z/(Kb*x + Ka*z + x*z)
    parameters: {Vmax: the limit, Ka: the first Michaelis constant, Kb: the second}
    z: [concentration]

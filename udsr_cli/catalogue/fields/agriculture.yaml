format_version: 1
field: Agriculture
about: [agriculture, agronomy, fertilizer, fertiliser, nutrition, diet, feed]
x: [nutrient, dose]
y: [yield]
models:
  - id: mitscherlich
    name: Mitscherlich response
    formula: A - B*exp(-k*x)
    parameters: {A: the greatest yield, B: the shortfall with no supply, k: the efficiency}
    staple: true
    same_as: exponential_offset
  - id: linear_plateau_response
    name: Linear-plateau response
    formula: a + b*min(x, m)
    parameters: {a: the yield with no supply, b: the gain for a unit of supply, m: the requirement}
    staple: true
    same_as: linear_plateau
  - id: quadratic_plateau
    name: Quadratic-plateau response
    general_name: Parabola, then a plateau
    formula: A - b*(m - min(x, m))**2
    parameters: {A: the greatest yield, b: the curvature, m: the requirement}
    staple: true
  - id: holliday
    name: Plant size against density (Holliday)
    general_name: Reciprocal of a quadratic
    formula: 1/(a + b*x + c*x**2)
    parameters: {a: the reciprocal of a lone plant's yield, b: the competition, c: its curvature}
    signed: [b]
    x: [population]
    y: [size]
  - id: holliday_area
    name: Yield against density (Holliday)
    general_name: Line over a quadratic
    formula: x/(a + b*x + c*x**2)
    parameters: {a: the reciprocal of a lone plant's yield, b: the competition, c: its curvature}
    signed: [b]
    aliases: [Eilers Peeters]
    x: [population]
  - id: bleasdale_nelder
    name: Plant size against density (Bleasdale–Nelder)
    formula: A/(1 + x/c)**p
    parameters: {A: the yield of a lone plant, c: the scale of competition, p: its exponent}
    x: [population]
    y: [size]
    same_as: power_law_shifted
  - id: wood
    name: Wood's lactation curve
    formula: a*x**b*exp(-c*x)
    parameters: {a: the scale, b: the exponent of the rise, c: the rate of the decline}
    staple: true
    about: [lactation, milk, dairy]
    x: [time]
    y: [lactation]
    shows: turn
    same_as: gamma_pulse
    derive: {peak yield: peak, peak at: b/c}
  - id: wilmink
    name: Wilmink's lactation curve
    formula: a - b*exp(-k*x) - c*x
    parameters: {a: the level, b: the early shortfall, k: its rate, c: the decline}
    about: [lactation, milk, dairy]
    x: [time]
    y: [lactation]
    shows: turn
  - id: page_drying
    name: Page's drying curve
    formula: M0*exp(-(x/tau)**n)
    parameters: {M0: the initial moisture, tau: the time scale, n: the shape}
    staple: true
    about: [drying]
    x: [time]
    y: [moisture]
    same_as: stretched_exponential

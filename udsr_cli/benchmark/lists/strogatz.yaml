# Seven two-state dynamical systems, one law for each derivative (ODE-Strogatz: La Cava et al.,
# 2016). The rows are simulated trajectories, which PMLB distributes.
format_version: 1
laws:
  - name: strogatz_bacres1
    formula: 20-x-(x*y)/(1+0.5*x**2)
    table: strogatz_bacres1
  - name: strogatz_bacres2
    formula: 10-(x*y)/(1+0.5*x**2)
    table: strogatz_bacres2
  - name: strogatz_barmag1
    formula: 0.5*sin(x-y)-sin(x)
    table: strogatz_barmag1
  - name: strogatz_barmag2
    formula: 0.5*sin(y-x)-sin(y)
    table: strogatz_barmag2
  - name: strogatz_glider1
    formula: -0.05*x**2-sin(y)
    table: strogatz_glider1
  - name: strogatz_glider2
    formula: x-cos(y)/x
    table: strogatz_glider2
  - name: strogatz_lv1
    formula: 3*x-2*x*y-x**2
    table: strogatz_lv1
  - name: strogatz_lv2
    formula: 2*y-x*y-y**2
    table: strogatz_lv2
  - name: strogatz_predprey1
    formula: x*(4-x-(y)/(1+x))
    table: strogatz_predprey1
  - name: strogatz_predprey2
    formula: y*((x)/(1+x)-0.075*y)
    table: strogatz_predprey2
  - name: strogatz_shearflow1
    formula: cot(y)*cos(x)
    table: strogatz_shearflow1
  - name: strogatz_shearflow2
    formula: (cos(y)**2+0.1*sin(y)**2)*sin(x)
    table: strogatz_shearflow2
  - name: strogatz_vdp1
    formula: 10*(y-(1)/(3)*(x**3-x))
    table: strogatz_vdp1
  - name: strogatz_vdp2
    formula: -(1)/(10)*x
    table: strogatz_vdp2

# Long random formulas of 2 to 7 inputs: every second law of the DSO project's Livermore2 suite.
# Rows on which a law is undefined are drawn again.
format_version: 1
laws:
  - name: Livermore2-Vars2-2
    formula: x1*x2*(x1*sqrt(x2*(6.28*x1*x2 + x1 + 7.41*x2**3 - 1.4)) + x1)
    inputs: {x1: [-10, 10], x2: [-10, 10]}
  - name: Livermore2-Vars2-4
    formula: 0.29*x1 + 0.29*x2 + (x1 - x2)**2
    inputs: {x1: [-10, 10], x2: [-10, 10]}
  - name: Livermore2-Vars2-6
    formula: 2.01*x1/(14.71 - 4.97*x2) - x2*(-x1**2 + x1 - x2)
    inputs: {x1: [-10, 10], x2: [-10, 10]}
  - name: Livermore2-Vars2-8
    formula: -4.22*x1**2 + 2.08*x2**3 - 2.76*x2**2 + (sqrt(x1) - x1)*log(x2)/log(x1)
    inputs: {x1: [-10, 10], x2: [-10, 10]}
  - name: Livermore2-Vars2-10
    formula: -1.92*x1*x2*exp(2*x2)
    inputs: {x1: [-10, 10], x2: [-10, 10]}
  - name: Livermore2-Vars2-12
    formula: sqrt((x1 + x2*exp(-x2))*log(6.27*x1**3 + 4.32*x1**2*x2 - 7.87*x2**3))
    inputs: {x1: [-10, 10], x2: [-10, 10]}
  - name: Livermore2-Vars2-14
    formula: x1**4/x2**4 - 0.91
    inputs: {x1: [-10, 10], x2: [-10, 10]}
  - name: Livermore2-Vars2-16
    formula: 2.0*x1/(14.71 - 4.97*x2) - x2*(-x1**2 + x1 - x2)
    inputs: {x1: [-10, 10], x2: [-10, 10]}
  - name: Livermore2-Vars2-18
    formula: (20.08*x1*x2**2 + x1)/(x1*(sqrt(x2) + x2))
    inputs: {x1: [-10, 10], x2: [-10, 10]}
  - name: Livermore2-Vars2-20
    formula: (x1**2 + x2)**2*(-x1/(-8.62*x1**2 - 5.38*x1*x2) + x2)**4*sin(sqrt(x1))**4/x1**4
    inputs: {x1: [-10, 10], x2: [-10, 10]}
  - name: Livermore2-Vars2-23
    formula: x1**2 + 1.37*sqrt(1 - (-0.53*x2 - 1.3939)*(log(x2) - 1.16)/x1)
    inputs: {x1: [-10, 10], x2: [-10, 10]}
  - name: Livermore2-Vars2-25
    formula: x1 + x1/(9.25*x1**2*x2 + x1 + x2/x1)
    inputs: {x1: [-10, 10], x2: [-10, 10]}
  - name: Livermore2-Vars3-2
    formula: 9.28*(0.91 - x3)**2*(-0.5*x1 - x2)**2/(0.34*x2**2 + 1)**2
    inputs: {x1: [-10, 10], x2: [-10, 10], x3: [-10, 10]}
  - name: Livermore2-Vars3-4
    formula: x1 + 0.31*x2*x3 + x2 + x3 + sqrt(cos(x2)) - 3.19
    inputs: {x1: [-10, 10], x2: [-10, 10], x3: [-10, 10]}
  - name: Livermore2-Vars3-6
    formula: x1*(x1 + (x2 - 1.23)*(x1 - x2 - x3))*sin(exp(x2))**2/x3
    inputs: {x1: [-10, 10], x2: [-10, 10], x3: [-10, 10]}
  - name: Livermore2-Vars3-8
    formula: x1/((-x2 + x3 + sqrt(log(x3)/(x1**2 + sqrt(x3))))*(1.21*x1**2*x3 + 0.44*x1**2 + 4.95*x3**2 + exp(x2)*exp(x2**4)))
    inputs: {x1: [-10, 10], x2: [-10, 10], x3: [-10, 10]}
  - name: Livermore2-Vars3-10
    formula: (4.0755 - 2.85*x1)*(x1 + x2)*(x1 - x3)/x1
    inputs: {x1: [-10, 10], x2: [-10, 10], x3: [-10, 10]}
  - name: Livermore2-Vars3-12
    formula: -1.35*x1*x2**2 + x2 + x3 + 3.18
    inputs: {x1: [-10, 10], x2: [-10, 10], x3: [-10, 10]}
  - name: Livermore2-Vars3-14
    formula: x2*(sqrt(x1) + x1*x2)*(x2 - x3 + exp((x1 - x2)/x1))
    inputs: {x1: [-10, 10], x2: [-10, 10], x3: [-10, 10]}
  - name: Livermore2-Vars3-16
    formula: sqrt(x1) + exp(x1*x3*(x1 + x2)*(11.13*x1*x3**2 + 2*x1 + x3)*cos(x1**2))
    inputs: {x1: [-10, 10], x2: [-10, 10], x3: [-10, 10]}
  - name: Livermore2-Vars3-18
    formula: x1 + x2*x3 - 3.03*sqrt(x3)
    inputs: {x1: [-10, 10], x2: [-10, 10], x3: [-10, 10]}
  - name: Livermore2-Vars3-20
    formula: x1 + 0.71*sqrt(sqrt(x2)/sqrt(x3)) - 4.21
    inputs: {x1: [-10, 10], x2: [-10, 10], x3: [-10, 10]}
  - name: Livermore2-Vars3-22
    formula: x3 + sin(x1*x2 - x2 - x3 + 2.39)
    inputs: {x1: [-10, 10], x2: [-10, 10], x3: [-10, 10]}
  - name: Livermore2-Vars3-24
    formula: -1.35*x1*x2**2 + x2 + x3 + 3.18
    inputs: {x1: [-10, 10], x2: [-10, 10], x3: [-10, 10]}
  - name: Livermore2-Vars4-1
    formula: x1 - x2*x3 - x2 - x4
    inputs: {x1: [-10, 10], x2: [-10, 10], x3: [-10, 10], x4: [-10, 10]}
  - name: Livermore2-Vars4-3
    formula: 2*x1 + x4 - 0.01 + x3/x2
    inputs: {x1: [-10, 10], x2: [-10, 10], x3: [-10, 10], x4: [-10, 10]}
  - name: Livermore2-Vars4-5
    formula: x1 + sin(x2/(x1*x2**2*x4**2*(-3.22*x2*x4**2 + 13.91*x2*x4 + x3)/2 + x2))**2
    inputs: {x1: [-10, 10], x2: [-10, 10], x3: [-10, 10], x4: [-10, 10]}
  - name: Livermore2-Vars4-7
    formula: x1 + cos(x2/log(x2**2*x3 + x4))
    inputs: {x1: [-10, 10], x2: [-10, 10], x3: [-10, 10], x4: [-10, 10]}
  - name: Livermore2-Vars4-9
    formula: x1 - x4 + cos(x1*(x1 + x2)*(x1**2*x2 + x3) + x3)
    inputs: {x1: [-10, 10], x2: [-10, 10], x3: [-10, 10], x4: [-10, 10]}
  - name: Livermore2-Vars4-11
    formula: 2*x1 + x2*(x1 + sin(x2*x3)) + sin(2/x4)
    inputs: {x1: [-10, 10], x2: [-10, 10], x3: [-10, 10], x4: [-10, 10]}
  - name: Livermore2-Vars4-13
    formula: x4*(-x3 - sin(x1**2 - x1 + x2))
    inputs: {x1: [-10, 10], x2: [-10, 10], x3: [-10, 10], x4: [-10, 10]}
  - name: Livermore2-Vars4-15
    formula: x1*(x2 + log(x3 + x4 + exp(x2**2) - 0.28/x1)) - x3 - x4/(2*x1*x3)
    inputs: {x1: [-10, 10], x2: [-10, 10], x3: [-10, 10], x4: [-10, 10]}
  - name: Livermore2-Vars4-18
    formula: x1 + sin(2*x2 + x3 - x4*exp(x1) + 2.96*sqrt(-0.36*x2**3 + x2*x3**2 + 0.94) + log((-x1 + x2)*log(x2)))
    inputs: {x1: [-10, 10], x2: [-10, 10], x3: [-10, 10], x4: [-10, 10]}
  - name: Livermore2-Vars4-20
    formula: x1 + x2 + 6.21 + 1/(x3*x4 + x3 + 2.08)
    inputs: {x1: [-10, 10], x2: [-10, 10], x3: [-10, 10], x4: [-10, 10]}
  - name: Livermore2-Vars4-22
    formula: x1 - x2*x3 + x2*exp(x1) - x4
    inputs: {x1: [-10, 10], x2: [-10, 10], x3: [-10, 10], x4: [-10, 10]}
  - name: Livermore2-Vars4-24
    formula: -4.81*log(sqrt(x1*sqrt(log(x1*(x1*x2 + x1 + x4 + log(x3))))))
    inputs: {x1: [-10, 10], x2: [-10, 10], x3: [-10, 10], x4: [-10, 10]}
  - name: Livermore2-Vars5-1
    formula: -x1 + x2 - x3 + x4 - x5 - 4.75
    inputs: {x1: [-10, 10], x2: [-10, 10], x3: [-10, 10], x4: [-10, 10], x5: [-10, 10]}
  - name: Livermore2-Vars5-3
    formula: 2*x1*x2*x3 + x5 - sin(x1*log(x2) - x1 + x4)
    inputs: {x1: [-10, 10], x2: [-10, 10], x3: [-10, 10], x4: [-10, 10], x5: [-10, 10]}
  - name: Livermore2-Vars5-5
    formula: x5 + 0.36*sqrt(log(x1*x2 + x3 + log(x2 + x4)))
    inputs: {x1: [-10, 10], x2: [-10, 10], x3: [-10, 10], x4: [-10, 10], x5: [-10, 10]}
  - name: Livermore2-Vars5-7
    formula: x1*x5 + sqrt(x1*x2*cos(x1) - x1/(x2 + x3 + x4 + 8.05))
    inputs: {x1: [-10, 10], x2: [-10, 10], x3: [-10, 10], x4: [-10, 10], x5: [-10, 10]}
  - name: Livermore2-Vars5-9
    formula: x1*(x3 + (x1 + x2)/(x2*x4 + x5))
    inputs: {x1: [-10, 10], x2: [-10, 10], x3: [-10, 10], x4: [-10, 10], x5: [-10, 10]}
  - name: Livermore2-Vars5-12
    formula: x1*(x2 - 1/(x3*(x4 + x5)))
    inputs: {x1: [-10, 10], x2: [-10, 10], x3: [-10, 10], x4: [-10, 10], x5: [-10, 10]}
  - name: Livermore2-Vars5-14
    formula: -x1/(x2*x5) + cos(x1*x3*x4*exp(-x2))
    inputs: {x1: [-10, 10], x2: [-10, 10], x3: [-10, 10], x4: [-10, 10], x5: [-10, 10]}
  - name: Livermore2-Vars5-17
    formula: x1 - sin(x2) + sin(x3) - cos(-x2 + sqrt(x4) + x5) + 0.78
    inputs: {x1: [-10, 10], x2: [-10, 10], x3: [-10, 10], x4: [-10, 10], x5: [-10, 10]}
  - name: Livermore2-Vars5-19
    formula: 4.53*x1*x2 + x1 - x1*cos(sqrt(x2))/x2 - x3 - x4 - x5
    inputs: {x1: [-10, 10], x2: [-10, 10], x3: [-10, 10], x4: [-10, 10], x5: [-10, 10]}
  - name: Livermore2-Vars5-21
    formula: sqrt(x4)*(2*x1 + cos(x1*(x3*x4*exp(x1*x2) + x3 - log(x3) - 3.49))/x5)
    inputs: {x1: [-10, 10], x2: [-10, 10], x3: [-10, 10], x4: [-10, 10], x5: [-10, 10]}
  - name: Livermore2-Vars5-23
    formula: x1*(x2/(x3 + sqrt(x2*(x4 + x5))*(-x3 + x4)) - x5)
    inputs: {x1: [-10, 10], x2: [-10, 10], x3: [-10, 10], x4: [-10, 10], x5: [-10, 10]}
  - name: Livermore2-Vars5-25
    formula: x1 + log(x1*(-3.57*x1**2*x2 + x1 + x2 + x3*log(-x1*x4*sin(x3)/x5 + x3)))
    inputs: {x1: [-10, 10], x2: [-10, 10], x3: [-10, 10], x4: [-10, 10], x5: [-10, 10]}
  - name: Livermore2-Vars6-2
    formula: x1*(2*x2 + x2/x3 + x4 + log(x1*x5*x6))
    inputs: {x1: [-10, 10], x2: [-10, 10], x3: [-10, 10], x4: [-10, 10], x5: [-10, 10], x6: [-10, 10]}
  - name: Livermore2-Vars6-4
    formula: x1*(x2*(x1**2 + x1) - x2 + x3**2 - x3 - x5 - x6 - sin(x4) - cos(x4))**2
    inputs: {x1: [-10, 10], x2: [-10, 10], x3: [-10, 10], x4: [-10, 10], x5: [-10, 10], x6: [-10, 10]}
  - name: Livermore2-Vars6-6
    formula: (x1/(x2*x3 + log(cos(x1))**2) - x2*x4 + sin((x2*x4 + x5)/x6) + cos(x3))*log(x1)
    inputs: {x1: [-10, 10], x2: [-10, 10], x3: [-10, 10], x4: [-10, 10], x5: [-10, 10], x6: [-10, 10]}
  - name: Livermore2-Vars6-9
    formula: x4*(x1 + exp(13.28*x3**2*x6 - x5**2*log(x2**4))/(x1*x3 - x2**2 + x2 - x6 - log(x3)))
    inputs: {x1: [-10, 10], x2: [-10, 10], x3: [-10, 10], x4: [-10, 10], x5: [-10, 10], x6: [-10, 10]}
  - name: Livermore2-Vars6-11
    formula: (x1 + x1/(x2 + x4*(8.13*x1**2*x6 + x1*x2*x3 + 2*x2 + x5 + x6)))**2
    inputs: {x1: [-10, 10], x2: [-10, 10], x3: [-10, 10], x4: [-10, 10], x5: [-10, 10], x6: [-10, 10]}
  - name: Livermore2-Vars6-15
    formula: x1*(x1 + cos(x2**2*x3*x4*(x5 - 0.43*x6**2)))/x4
    inputs: {x1: [-10, 10], x2: [-10, 10], x3: [-10, 10], x4: [-10, 10], x5: [-10, 10], x6: [-10, 10]}
  - name: Livermore2-Vars6-17
    formula: x1/(x2*x4*(-x5 + log(x6**2*cos(2*x2 + x3**2 - x4)**2))*(129.28*x1**2*x2**2 + x3))
    inputs: {x1: [-10, 10], x2: [-10, 10], x3: [-10, 10], x4: [-10, 10], x5: [-10, 10], x6: [-10, 10]}
  - name: Livermore2-Vars6-19
    formula: x1 + x2 + x3 + 0.84*sqrt(-x3*x6 + x4 - x5 + sqrt((x2 + log(x3 + exp(x2)))/(x2 - x4)))
    inputs: {x1: [-10, 10], x2: [-10, 10], x3: [-10, 10], x4: [-10, 10], x5: [-10, 10], x6: [-10, 10]}
  - name: Livermore2-Vars6-21
    formula: x1 + x3 + (x1 + sin(-3.47*x2*log(x6)/x5 + x4 + 25.56*exp(x5**2)/x2)**2)*sin(x2)
    inputs: {x1: [-10, 10], x2: [-10, 10], x3: [-10, 10], x4: [-10, 10], x5: [-10, 10], x6: [-10, 10]}
  - name: Livermore2-Vars6-23
    formula: x1 + x4 + log(x1**2 + x1*(-x6 + 1.88*sqrt(0.71*x1 + x2 + 0.28*x3 - 0.28*x4/x5)))
    inputs: {x1: [-10, 10], x2: [-10, 10], x3: [-10, 10], x4: [-10, 10], x5: [-10, 10], x6: [-10, 10]}
  - name: Livermore2-Vars6-25
    formula: x1 - x2**2 - x3 + x5*cos(x3) + x5 + x6 - 2.19*sqrt(-x3 - 0.44/x4)
    inputs: {x1: [-10, 10], x2: [-10, 10], x3: [-10, 10], x4: [-10, 10], x5: [-10, 10], x6: [-10, 10]}
  - name: Livermore2-Vars7-2
    formula: -x4 - x5*x7 + sqrt(x1 - x2 - x3 - x4 - 2*x5*x6)
    inputs: {x1: [-10, 10], x2: [-10, 10], x3: [-10, 10], x4: [-10, 10], x5: [-10, 10], x6: [-10, 10], x7: [-10, 10]}
  - name: Livermore2-Vars7-4
    formula: x2 + x5 + log(x4*sqrt(x6)*x7*(x1 + x3**2 + x5))
    inputs: {x1: [-10, 10], x2: [-10, 10], x3: [-10, 10], x4: [-10, 10], x5: [-10, 10], x6: [-10, 10], x7: [-10, 10]}
  - name: Livermore2-Vars7-6
    formula: x1**2 - cos(4.69*exp(x2*(x3/x7 - x6)*(x4**3*x5 + x4)))
    inputs: {x1: [-10, 10], x2: [-10, 10], x3: [-10, 10], x4: [-10, 10], x5: [-10, 10], x6: [-10, 10], x7: [-10, 10]}
  - name: Livermore2-Vars7-8
    formula: 4.73*x1 + cos(x6*sqrt(x2**2*x3*(x4 + x6)**2/(x5*(x2 + x7))))
    inputs: {x1: [-10, 10], x2: [-10, 10], x3: [-10, 10], x4: [-10, 10], x5: [-10, 10], x6: [-10, 10], x7: [-10, 10]}
  - name: Livermore2-Vars7-11
    formula: x2*(x1*cos(x2 - x4 + 4.52 + x7/(x3*x6))**4/(x2*x3**2) + 2*x4 + x5)
    inputs: {x1: [-10, 10], x2: [-10, 10], x3: [-10, 10], x4: [-10, 10], x5: [-10, 10], x6: [-10, 10], x7: [-10, 10]}
  - name: Livermore2-Vars7-13
    formula: x4 + sin(sqrt(x1*(x1*x7*(x3 + x6) + 1.21)*exp(-x5)/sqrt(x1 - x2)))
    inputs: {x1: [-10, 10], x2: [-10, 10], x3: [-10, 10], x4: [-10, 10], x5: [-10, 10], x6: [-10, 10], x7: [-10, 10]}
  - name: Livermore2-Vars7-15
    formula: x3*x4 + log(x1*x2) - 3.69/(-x1*exp(-4*x7) + x2*x5 - 1.99 + x6/sqrt(x1))
    inputs: {x1: [-10, 10], x2: [-10, 10], x3: [-10, 10], x4: [-10, 10], x5: [-10, 10], x6: [-10, 10], x7: [-10, 10]}
  - name: Livermore2-Vars7-18
    formula: x1 + sqrt(2)*sqrt(x1/x5)/2 + cos(-x2*(-x3 + 3.67/x1) + x4 + x6*x7)
    inputs: {x1: [-10, 10], x2: [-10, 10], x3: [-10, 10], x4: [-10, 10], x5: [-10, 10], x6: [-10, 10], x7: [-10, 10]}
  - name: Livermore2-Vars7-20
    formula: x1 - exp(x4/(x3 + x4*(x5 + x7 + exp(x6)/sqrt(x3 + x6)) + 3.42*sqrt(-x2**2*x5)))
    inputs: {x1: [-10, 10], x2: [-10, 10], x3: [-10, 10], x4: [-10, 10], x5: [-10, 10], x6: [-10, 10], x7: [-10, 10]}
  - name: Livermore2-Vars7-22
    formula: x1 + x2*x5 + x3 + 2.21*sqrt(0.97*x4 - 1) + exp(x4 + x6 + x7)
    inputs: {x1: [-10, 10], x2: [-10, 10], x3: [-10, 10], x4: [-10, 10], x5: [-10, 10], x6: [-10, 10], x7: [-10, 10]}
  - name: Livermore2-Vars7-24
    formula: x6 + 2*x7 + sqrt(sin(x1*(x1 + x2 - 3.03)) + x7/(x1*x3**2*sqrt(x5)*sin(x4**2)))
    inputs: {x1: [-10, 10], x2: [-10, 10], x3: [-10, 10], x4: [-10, 10], x5: [-10, 10], x6: [-10, 10], x7: [-10, 10]}

# Test functions of the genetic-programming literature, under their authors' names. The ranges and
# row counts follow the DSO project's list, with every input drawn uniformly.
format_version: 1
laws:
  - name: Constant-1
    formula: 3.39*x1**3 + 2.12*x1**2 + 1.78*x1
    rows: 20
    inputs:
      x1: [-1, 1]
  - name: Constant-2
    formula: sin(x1**2)*cos(x1) - 0.75
    rows: 20
    inputs:
      x1: [-1, 1]
  - name: Constant-3
    formula: sin(1.5*x1)*cos(0.5*x2)
    rows: 20
    inputs:
      x1: [0, 1]
      x2: [0, 1]
  - name: Constant-4
    formula: 2.7*x1**x2
    rows: 20
    inputs:
      x1: [0, 1]
      x2: [0, 1]
  - name: Constant-5
    formula: 1.10905365064094*sqrt(x1)
    rows: 20
    inputs:
      x1: [0, 4]
  - name: Constant-6
    formula: x1**0.426
    rows: 20
    inputs:
      x1: [0, 4]
  - name: Constant-7
    formula: 2*sin(1.3*x1)*cos(x2)
    rows: 20
    inputs:
      x1: [0, 1]
      x2: [0, 1]
  - name: Constant-8
    formula: log(x1 + 1.4) + log(x1**2 + 1.3)
    rows: 20
    inputs:
      x1: [0, 2]
  - name: Jin-1
    formula: 2.5*x1**4 - 1.3*x1**3 + 0.5*x2**2 - 1.7*x2
    rows: 100
    inputs:
      x1: [-3, 3]
      x2: [-3, 3]
  - name: Jin-2
    formula: 8.0*x1**2 + 8.0*x2**3 - 15.0
    rows: 100
    inputs:
      x1: [-3, 3]
      x2: [-3, 3]
  - name: Jin-3
    formula: 0.2*x1**3 - 0.5*x1 + 0.5*x2**3 - 1.2*x2
    rows: 100
    inputs:
      x1: [-3, 3]
      x2: [-3, 3]
  - name: Jin-4
    formula: 1.5*exp(x1) + 5.0*cos(x2)
    rows: 100
    inputs:
      x1: [-3, 3]
      x2: [-3, 3]
  - name: Jin-5
    formula: 6.0*sin(x1)*cos(x2)
    rows: 100
    inputs:
      x1: [-3, 3]
      x2: [-3, 3]
  - name: Jin-6
    formula: 1.35*x1*x2 + 5.5*sin((x1 - 1.0)*(x2 - 1.0))
    rows: 100
    inputs:
      x1: [-3, 3]
      x2: [-3, 3]
  - name: Keijzer-4
    formula: x1**3*(sin(x1)**2*cos(x1) - 1)*exp(-x1)*sin(x1)*cos(x1)
    rows: 200
    inputs:
      x1: [0, 10]
  - name: Keijzer-9
    formula: log(x1 + sqrt(x1**2 + 1))
    rows: 200
    inputs:
      x1: [0, 100]
  - name: Keijzer-11
    formula: x1*x2 + sin((x1 - 1)*(x2 - 1))
    rows: 20
    inputs:
      x1: [-3, 3]
      x2: [-3, 3]
  - name: Keijzer-14
    formula: 8/(x1**2 + x2**2 + 2)
    rows: 20
    inputs:
      x1: [-3, 3]
      x2: [-3, 3]
  - name: Korns-1
    formula: 24.3*x4 + 1.57
    rows: 100
    inputs:
      x1: [-50, 50]
      x2: [-50, 50]
      x3: [-50, 50]
      x4: [-50, 50]
      x5: [-50, 50]
  - name: Korns-2
    formula: 0.23 + 4.73333333333333*(x2 + x4)/x5
    rows: 100
    inputs:
      x1: [-50, 50]
      x2: [-50, 50]
      x3: [-50, 50]
      x4: [-50, 50]
      x5: [-50, 50]
  - name: Korns-3
    formula: -5.41 + 1.63333333333333*(-x1 + x2/x5 + x4)/x5
    rows: 100
    inputs:
      x1: [-50, 50]
      x2: [-50, 50]
      x3: [-50, 50]
      x4: [-50, 50]
      x5: [-50, 50]
  - name: Korns-4
    formula: 0.13*sin(x3) - 2.3
    rows: 100
    inputs:
      x1: [-50, 50]
      x2: [-50, 50]
      x3: [-50, 50]
      x4: [-50, 50]
      x5: [-50, 50]
  - name: Korns-5
    formula: 2.13*log(Abs(x5)) + 3
    rows: 100
    inputs:
      x1: [-50, 50]
      x2: [-50, 50]
      x3: [-50, 50]
      x4: [-50, 50]
      x5: [-50, 50]
  - name: Korns-6
    formula: 0.13*sqrt(Abs(x1)) + 1.3
    rows: 100
    inputs:
      x1: [-50, 50]
      x2: [-50, 50]
      x3: [-50, 50]
      x4: [-50, 50]
      x5: [-50, 50]
  - name: Korns-7
    formula: 2.1380940889 - 2.1380940889*exp(-0.54723748542*x1)
    rows: 100
    inputs:
      x1: [-50, 50]
      x2: [-50, 50]
      x3: [-50, 50]
      x4: [-50, 50]
      x5: [-50, 50]
  - name: Korns-8
    formula: 29.5775252514473*sqrt(Abs(x1*x4*x5)) + 6.87
    rows: 100
    inputs:
      x1: [-50, 50]
      x2: [-50, 50]
      x3: [-50, 50]
      x4: [-50, 50]
      x5: [-50, 50]
  - name: Korns-9
    formula: exp(x3)*sqrt(Abs(x1))/(x4**2*log(Abs(x2)))
    rows: 100
    inputs:
      x1: [-50, 50]
      x2: [-50, 50]
      x3: [-50, 50]
      x4: [-50, 50]
      x5: [-50, 50]
  - name: Korns-10
    formula: 24.3*(2*x2 + 3*x3**2)/(4*x4**3 + 5*x5**4) + 0.81
    rows: 100
    inputs:
      x1: [-50, 50]
      x2: [-50, 50]
      x3: [-50, 50]
      x4: [-50, 50]
      x5: [-50, 50]
  - name: Korns-11
    formula: 11*cos(7.23*x1**3) + 6.87
    rows: 100
    inputs:
      x1: [-50, 50]
      x2: [-50, 50]
      x3: [-50, 50]
      x4: [-50, 50]
      x5: [-50, 50]
  - name: Korns-12
    formula: -2.1*sin(1.3*x5)*cos(9.8*x1) + 2
    rows: 100
    inputs:
      x1: [-50, 50]
      x2: [-50, 50]
      x3: [-50, 50]
      x4: [-50, 50]
      x5: [-50, 50]
  - name: Livermore-1
    formula: x1 + sin(x1**2) + 1/3
    rows: 1000
    inputs:
      x1: [-10, 10]
  - name: Livermore-2
    formula: sin(x1**2)*cos(x1) - 2
    rows: 20
    inputs:
      x1: [-1, 1]
  - name: Livermore-3
    formula: sin(x1**3)*cos(x1**2) - 1
    rows: 20
    inputs:
      x1: [-1, 1]
  - name: Livermore-4
    formula: log(x1) + log(x1 + 1) + log(x1**2 + 1)
    rows: 20
    inputs:
      x1: [0, 2]
  - name: Livermore-5
    formula: x1**4 - x1**3 + x2**2 - x2
    rows: 20
    inputs:
      x1: [0, 1]
      x2: [0, 1]
  - name: Livermore-6
    formula: 4*x1**4 + 3*x1**3 + 2*x1**2 + x1
    rows: 20
    inputs:
      x1: [-1, 1]
  - name: Livermore-7
    formula: exp(x1)/2 - exp(-x1)/2
    rows: 20
    inputs:
      x1: [-1, 1]
  - name: Livermore-8
    formula: exp(x1)/2 + exp(-x1)/2
    rows: 20
    inputs:
      x1: [-1, 1]
  - name: Livermore-9
    formula: x1**9 + x1**8 + x1**7 + x1**6 + x1**5 + x1**4 + x1**3 + x1**2 + x1
    rows: 20
    inputs:
      x1: [-1, 1]
  - name: Livermore-10
    formula: 6*sin(x1)*cos(x2)
    rows: 20
    inputs:
      x1: [0, 1]
      x2: [0, 1]
  - name: Livermore-11
    formula: x1**2*x2**2/(x1 + x2)
    rows: 50
    inputs:
      x1: [-1, 1]
      x2: [-1, 1]
  - name: Livermore-12
    formula: x1**5/x2**3
    rows: 50
    inputs:
      x1: [-1, 1]
      x2: [-1, 1]
  - name: Livermore-13
    formula: x1**(1/3)
    rows: 20
    inputs:
      x1: [0, 4]
  - name: Livermore-14
    formula: x1**3 + x1**2 + x1 + sin(x1) + sin(x2**2)
    rows: 20
    inputs:
      x1: [-1, 1]
      x2: [-1, 1]
  - name: Livermore-15
    formula: x1**(1/5)
    rows: 20
    inputs:
      x1: [0, 4]
  - name: Livermore-16
    formula: x1**(2/3)
    rows: 20
    inputs:
      x1: [0, 4]
  - name: Livermore-17
    formula: 4*sin(x1)*cos(x2)
    rows: 20
    inputs:
      x1: [0, 1]
      x2: [0, 1]
  - name: Livermore-18
    formula: sin(x1**2)*cos(x1) - 5
    rows: 20
    inputs:
      x1: [-1, 1]
  - name: Livermore-19
    formula: log(x1**2 + x1) + log(x1**3 + x1)
    rows: 20
    inputs:
      x1: [0, 2]
  - name: Livermore-20
    formula: x1**5 + x1**4 + x1**2 + x1
    rows: 20
    inputs:
      x1: [-1, 1]
  - name: Livermore-21
    formula: exp(-x1**2)
    rows: 20
    inputs:
      x1: [-1, 1]
  - name: Livermore-22
    formula: x1**8 + x1**7 + x1**6 + x1**5 + x1**4 + x1**3 + x1**2 + x1
    rows: 20
    inputs:
      x1: [-1, 1]
  - name: Livermore-23
    formula: exp(-0.5*x1**2)
    rows: 20
    inputs:
      x1: [-1, 1]
  - name: Nguyen-1
    formula: x1**3 + x1**2 + x1
    rows: 20
    inputs:
      x1: [-1, 1]
  - name: Nguyen-2
    formula: x1**4 + x1**3 + x1**2 + x1
    rows: 20
    inputs:
      x1: [-1, 1]
  - name: Nguyen-3
    formula: x1**5 + x1**4 + x1**3 + x1**2 + x1
    rows: 20
    inputs:
      x1: [-1, 1]
  - name: Nguyen-4
    formula: x1**6 + x1**5 + x1**4 + x1**3 + x1**2 + x1
    rows: 20
    inputs:
      x1: [-1, 1]
  - name: Nguyen-5
    formula: sin(x1**2)*cos(x1) - 1
    rows: 20
    inputs:
      x1: [-1, 1]
  - name: Nguyen-6
    formula: sin(x1) + sin(x1**2 + x1)
    rows: 20
    inputs:
      x1: [-1, 1]
  - name: Nguyen-7
    formula: log(x1 + 1) + log(x1**2 + 1)
    rows: 20
    inputs:
      x1: [0, 2]
  - name: Nguyen-8
    formula: sqrt(x1)
    rows: 20
    inputs:
      x1: [0, 4]
  - name: Nguyen-9
    formula: sin(x1) + sin(x2**2)
    rows: 20
    inputs:
      x1: [0, 1]
      x2: [0, 1]
  - name: Nguyen-10
    formula: 2*sin(x1)*cos(x2)
    rows: 20
    inputs:
      x1: [0, 1]
      x2: [0, 1]
  - name: Nguyen-11
    formula: x1**x2
    rows: 20
    inputs:
      x1: [0, 1]
      x2: [0, 1]
  - name: Nguyen-12
    formula: x1**4 - x1**3 + x2**2/2 - x2
    rows: 20
    inputs:
      x1: [0, 1]
      x2: [0, 1]
  - name: Pagie-1
    formula: 1/(1 + x2**(-4)) + 1/(1 + x1**(-4))
    rows: 200
    inputs:
      x1: [-5, 5]
      x2: [-5, 5]
  - name: R1
    formula: (x1 + 1)**3/(x1**2 - x1 + 1)
    rows: 20
    inputs:
      x1: [-1, 1]
  - name: R2
    formula: (x1**5 - 3*x1**3 + 1)/(x1**2 + 1)
    rows: 20
    inputs:
      x1: [-1, 1]
  - name: R3
    formula: (x1**6 + x1**5)/(x1**4 + x1**3 + x1**2 + x1 + 1)
    rows: 20
    inputs:
      x1: [-1, 1]
  - name: Vladislavleva-1
    formula: exp(-(x1 - 1)**2)/((x2 - 2.5)**2 + 1.2)
    rows: 100
    inputs:
      x1: [0.3, 4]
      x2: [0.3, 4]
  - name: Vladislavleva-4
    formula: 10/((x1 - 3)**2 + (x2 - 3)**2 + (x3 - 3)**2 + (x4 - 3)**2 + (x5 - 3)**2 + 5)
    rows: 1024
    inputs:
      x1: [0.05, 6.05]
      x2: [0.05, 6.05]
      x3: [0.05, 6.05]
      x4: [0.05, 6.05]
      x5: [0.05, 6.05]
  - name: Vladislavleva-7
    formula: (x1 - 3)*(x2 - 3) + 2*(x2 - 4)*sin(x1 - 4)
    rows: 300
    inputs:
      x1: [0.05, 6.05]
      x2: [0.05, 6.05]
  - name: Vladislavleva-8
    formula: (-x2 + (x1 - 3)**4 + (x2 - 3)**3 + 3)/((x2 - 2)**4 + 10)
    rows: 50
    inputs:
      x1: [0.05, 6.05]
      x2: [0.05, 6.05]

# Written by scripts/compose_laws.py, with --seed 0.
format_version: 1
laws:
  - name: exact_000
    formula: 2.96*(2.65 + cos(1.86*x1))/(1 + 0.332*x1*x2)
    inputs: {x1: [1, 3], x2: [0.1, 4]}
    rows: 300
  - name: exact_001
    formula: 3.23/(x2*(1 + 0.519*x1/x2)**2*(1 + 0.938*sin(1.74*x1)))
    inputs: {x1: [0.1, 4], x2: [1, 3]}
    rows: 300
  - name: exact_002
    formula: 3.91*(x1**2/sqrt(1 + (0.816*x1)**2) - 0.52*x1)
    inputs: {x1: [0.2, 4]}
    rows: 300
  - name: exact_003
    formula: 0.544*cos(1.57*x1)*(1.812 + sin(1.21*x2))/x1
    inputs: {x1: [1, 3], x2: [0.5, 3]}
    rows: 300
  - name: exact_004
    formula: 0.708*(1.892 + cos(1.13*x1))*x1
    inputs: {x1: [0.2, 5]}
    rows: 300
  - name: exact_005
    formula: 1.72*(exp(-1/(0.354*x2**2))/x1 - 0.0186*x1**2)
    inputs: {x1: [0.5, 4], x2: [0.2, 4]}
    rows: 300
  - name: exact_006
    formula: 1.8*cos(0.413*x1*sin(0.717*x2))
    inputs: {x1: [0.1, 8], x2: [1, 3]}
    rows: 300
  - name: exact_007
    formula: 6.02/(exp(11.9*exp(-0.628*x1)) - 1)
    inputs: {x1: [0.1, 8]}
    rows: 300
  - name: exact_008
    formula: 2.09*(x1*x2*sin(0.374*x1*x2) - 23.8/(x1*(1 + 0.406*x3)))
    inputs: {x1: [0.2, 5], x2: [1, 4], x3: [0.2, 4]}
    rows: 300
  - name: exact_009
    formula: 0.537*sin(1.32*x1)*(2.2 + sin(0.186*x1*x2))
    inputs: {x1: [0.5, 4], x2: [0.1, 8]}
    rows: 300
  - name: exact_010
    formula: 0.531/(1 + 1.71*exp(-1/(0.332*x1)))
    inputs: {x1: [0.1, 8]}
    rows: 300
  - name: exact_011
    formula: 4.03*(1/(1 + 2.46*x2/x1)**2 - 0.393*exp(-1/(0.245*x1)))
    inputs: {x1: [0.2, 8], x2: [0.1, 3]}
    rows: 300
  - name: exact_012
    formula: 1.46*(2.8 + sin(1.29*x2))/(x2*(1 + exp(0.0974*x1**2 - 1.54)))
    inputs: {x1: [0.5, 8], x2: [1, 3]}
    rows: 300
  - name: exact_013
    formula: 0.513*(x1**2*exp(-0.603*x2) + 4.03*exp(-1/(0.589*x2)))
    inputs: {x1: [0.2, 5], x2: [0.1, 4]}
    rows: 300
  - name: exact_014
    formula: 6.26*x2*log(1 + 0.782*x3)*sqrt(1 + (0.585*x1/x3)**2)
    inputs: {x1: [0.2, 8], x2: [0.5, 3], x3: [0.2, 3]}
    rows: 300
  - name: exact_015
    formula: 3.43*x2*exp(-0.896*x1/x3)/sqrt(1 + (0.589*x3/x2)**2)
    inputs: {x1: [0.2, 8], x2: [0.5, 3], x3: [0.1, 8]}
    rows: 300
  - name: exact_016
    formula: 1.85*exp(-(0.659*sqrt(1 + (0.637*x1**2)**2) - 1.13)**2)
    inputs: {x1: [0.2, 4]}
    rows: 300
  - name: exact_017
    formula: 7.24*(log(1 + 0.299*x1) - 0.107*x2*x1)
    inputs: {x1: [1, 8], x2: [0.2, 8]}
    rows: 300
  - name: exact_018
    formula: 1.24/(1 + 0.195*x2*(1.923 + sin(1.02*x2*x1)))**2
    inputs: {x1: [0.5, 4], x2: [1, 3]}
    rows: 300
  - name: exact_019
    formula: 2/(1 + (0.0756*x2**2*(1 - exp(-0.368*x1)))**2)
    inputs: {x1: [0.2, 8], x2: [1, 8]}
    rows: 300
  - name: exact_020
    formula: 1.04*exp(-(0.268*x1 - 1.4)**2)/x1
    inputs: {x1: [1, 8]}
    rows: 300
  - name: exact_021
    formula: 1.19*(x3*x2*exp(-0.331*x1) + 0.299*sqrt(1 + 0.554*x3))
    inputs: {x1: [1, 8], x2: [0.1, 5], x3: [0.1, 4]}
    rows: 300
  - name: exact_022
    formula: 4.32*(1/(exp(0.193*x1) - 1) - 0.0437*x1*x2*(1.896 + sin(0.372*x2**2)))
    inputs: {x1: [1, 8], x2: [0.5, 5]}
    rows: 300
  - name: exact_023
    formula: 1.21*x2*log(1 + 0.568*x2*x1)*x2
    inputs: {x1: [0.1, 3], x2: [0.1, 4]}
    rows: 300
  - name: exact_024
    formula: 4.94*(1 - exp(-0.227*x1*x2))*x2**2
    inputs: {x1: [1, 8], x2: [0.2, 4]}
    rows: 300
  - name: exact_025
    formula: 0.787*(exp(-(0.765*x1/x2)**2) + 0.437*exp(-0.0634*x1*x2))
    inputs: {x1: [0.1, 8], x2: [1, 4]}
    rows: 300
  - name: exact_026
    formula: 3.48*exp(-(3.01/(1 + (0.133*(x2 + 1.17*x1))**2))**2)
    inputs: {x1: [0.2, 4], x2: [0.2, 5]}
    rows: 300
  - name: exact_027
    formula: 1.28*x1**2*exp(-(0.336*x1 - 1.41)**2)*x1
    inputs: {x1: [0.1, 8]}
    rows: 300
  - name: exact_028
    formula: 2.86*exp(-0.171*(x3 + 1.54*x1))/(1 + 0.238*x2*(2.33 + sin(2.78*x2/x3)))
    inputs: {x1: [0.2, 8], x2: [1, 3], x3: [0.5, 3]}
    rows: 300
  - name: exact_029
    formula: 3.09*(1 - exp(-0.234*x2*x1))/(1 + 0.359*x2*x1)
    inputs: {x1: [1, 5], x2: [0.2, 3]}
    rows: 300
  - name: exact_030
    formula: 0.832*x1*x2*exp(-1/(0.522*x2*x1))*sin(1.45*x2/x1)
    inputs: {x1: [1, 3], x2: [0.5, 4]}
    rows: 300
  - name: exact_031
    formula: 2.27*(exp(-1/(0.189*x1)) + 0.0895*x1)
    inputs: {x1: [0.2, 8]}
    rows: 300
  - name: exact_032
    formula: 3.85*(sqrt(1 + 0.662*x1) + 3.48/(1 + 0.209*x2)**2)
    inputs: {x1: [1, 5], x2: [0.1, 8]}
    rows: 300
  - name: exact_033
    formula: 0.572*x1**2*exp(-(0.169*x1*x2)**2)/(1 + 0.447*x1)
    inputs: {x1: [0.5, 4], x2: [0.5, 8]}
    rows: 300
  - name: exact_034
    formula: 1.3/((1 + (0.284*x1*x3)**2)*(1 + 0.424*x2**2*(2.29 + cos(1.49*x2**2))))
    inputs: {x1: [0.5, 8], x2: [0.2, 3], x3: [0.1, 3]}
    rows: 300
  - name: exact_035
    formula: 2.06*x2*x3*log(1 + 0.298*x2**2)/(1 + exp(0.3*x3*x1 - 0.962))
    inputs: {x1: [0.5, 4], x2: [1, 5], x3: [0.1, 4]}
    rows: 300
  - name: exact_036
    formula: 3.33*(x2*x1*sqrt(1 + (3.37*x1/x2)**2) + 6.23*x3*x4*exp(-0.221*x2))
    inputs: {x1: [0.1, 3], x2: [1, 8], x3: [0.2, 4], x4: [0.1, 5]}
    rows: 300
  - name: exact_037
    formula: 1.36*(exp(-(0.178*x1)**2) + 0.0718*x1**2/sqrt(1 + (0.598*x1/x2)**2))
    inputs: {x1: [1, 8], x2: [1, 5]}
    rows: 300
  - name: exact_038
    formula: 1.04*(x1*sqrt(1 + 0.576*x1) - 1.71*x1)
    inputs: {x1: [1, 5]}
    rows: 300
  - name: exact_039
    formula: 4.71*x1*exp(-(0.473*x1)**2)*(2.54 + sin(1.56*x1))/x1
    inputs: {x1: [0.5, 4]}
    rows: 300
  - name: exact_040
    formula: 2.27*x1**2*(1.958 + cos(1.16*x2))/(1 + 10.7*exp(-(0.613*x2)**2))
    inputs: {x1: [0.2, 5], x2: [0.1, 5]}
    rows: 300
  - name: exact_041
    formula: 0.868*(1/(1 + (0.488*x3)**2) - 0.499*x2*exp(-(0.109*x1*x4 - 1.03)**2))
    inputs: {x1: [0.2, 8], x2: [0.1, 5], x3: [0.1, 3], x4: [0.2, 5]}
    rows: 300
  - name: exact_042
    formula: 4.66*x1*exp(-1/(0.88*x2))*exp(-(0.751*x1 - 1.47)**2)/x2
    inputs: {x1: [0.1, 3], x2: [0.5, 4]}
    rows: 300
  - name: exact_043
    formula: 5.42*(1/(exp(0.473*x1) - 1) - 0.364*x1**2)
    inputs: {x1: [0.2, 3]}
    rows: 300
  - name: exact_044
    formula: 2.21*exp(-(0.329*x1**2*(1.79 + cos(1.22*x1)))**2)
    inputs: {x1: [0.2, 4]}
    rows: 300
  - name: exact_045
    formula: 1.31*sin(5.27*x2/x3)/(x1*sqrt(1 + (0.399*x1)**2))
    inputs: {x1: [0.5, 4], x2: [0.5, 3], x3: [0.2, 8]}
    rows: 300
  - name: exact_046
    formula: 3.04*(exp(-(1.14*x2/x1 - 1.05)**2) - 0.251*x2*x3*log(1 + 0.552*x2))
    inputs: {x1: [0.1, 4], x2: [0.5, 3], x3: [1, 5]}
    rows: 300
  - name: exact_047
    formula: 2.58*(1/(x1*sqrt(1 + (0.431*x1**2)**2)) - 0.0156*x1**2)
    inputs: {x1: [0.5, 5]}
    rows: 300
  - name: exact_048
    formula: 0.637*(exp(-x1/(0.606*x2))/x1 - 0.00778*x1**2)
    inputs: {x1: [1, 4], x2: [0.2, 5]}
    rows: 300
  - name: exact_049
    formula: 1.97*log(1 + 1.19*x1/x2)*(1 - exp(-0.14*x2))
    inputs: {x1: [1, 4], x2: [0.5, 8]}
    rows: 300
  - name: exact_050
    formula: 5.05*x1**2*exp(-(0.152*x1 - 0.921)**2)*cos(4.97*x2/x1)
    inputs: {x1: [0.5, 8], x2: [0.1, 5]}
    rows: 300
  - name: exact_051
    formula: 0.635*(cos(2.94*x1/x2) + 0.0572*x2*x1*(1.996 + cos(0.803*x2)))
    inputs: {x1: [0.2, 5], x2: [0.2, 5]}
    rows: 300
  - name: exact_052
    formula: 0.634*(exp(-1/(0.482*x1)) - 0.287*x1)
    inputs: {x1: [1, 4]}
    rows: 300
  - name: exact_053
    formula: 3.63/(1 + 2.52*x1*exp(-(0.176*x1**2 - 1.04)**2))
    inputs: {x1: [0.5, 5]}
    rows: 300
  - name: exact_054
    formula: 1.6*(x1*x2*exp(-(0.121*x1*x2 - 0.914)**2) + 0.428*x2*x1)
    inputs: {x1: [1, 8], x2: [0.5, 5]}
    rows: 300
  - name: exact_055
    formula: 1.7*x2*sqrt(1 + (1.03*x1/x2)**2)*exp(-(0.298*x1 - 1.68)**2)
    inputs: {x1: [0.1, 5], x2: [0.2, 4]}
    rows: 300
  - name: exact_056
    formula: 2.49*(x1*x2*exp(-(0.311*x2 - 1.08)**2) - 6.66*x2**2*exp(-0.545*x2))
    inputs: {x1: [1, 4], x2: [1, 5]}
    rows: 300
  - name: exact_057
    formula: 1.57*(x2/(1 + 0.187*(x3 + 1.33*x1)) - 1.72*log(1 + 0.153*(x1 + 1.69*x2)))
    inputs: {x1: [0.1, 5], x2: [0.1, 3], x3: [0.2, 4]}
    rows: 300
  - name: exact_058
    formula: 0.689*(x1*x2/(exp(0.725*x2) - 1) - 4.56*exp(-0.157*x1))
    inputs: {x1: [1, 8], x2: [0.2, 3]}
    rows: 300
  - name: exact_059
    formula: 4*x1*x2*exp(-0.113*x2*x1)*x1*(1 - exp(-0.315*x2))
    inputs: {x1: [0.5, 8], x2: [1, 4]}
    rows: 300
  - name: exact_060
    formula: 5.47*log(1 + 0.29*x2*x1)*sqrt(1 + (0.568*x1)**2)
    inputs: {x1: [0.2, 3], x2: [0.2, 8]}
    rows: 300
  - name: exact_061
    formula: 0.553*(x1**2*(1 - exp(-0.8*x2)) - 1.1*x2)
    inputs: {x1: [1, 3], x2: [1, 3]}
    rows: 300
  - name: exact_062
    formula: 2.94*log(1 + 0.786*x2)/(1 + 4*exp(-0.235*x1**2))
    inputs: {x1: [1, 4], x2: [0.2, 5]}
    rows: 300
  - name: exact_063
    formula: 5.81*(x2**2*(2.11 + cos(0.417*x2)) - 251*exp(-(1.55*x1/x2)**2))
    inputs: {x1: [1, 8], x2: [1, 8]}
    rows: 300
  - name: exact_064
    formula: 2.89*exp(-(1.87*x1/x2 - 0.856)**2)*x2*x1*cos(0.607*x2)
    inputs: {x1: [1, 5], x2: [1, 4]}
    rows: 300
  - name: exact_065
    formula: 1.84*log(1 + 9.66/(x1*(1 + (0.189*x2*x1)**2)))
    inputs: {x1: [0.2, 8], x2: [1, 3]}
    rows: 300
  - name: exact_066
    formula: 1.01*(1/(x1*(1 + exp(0.564*x2 - 1.32))) - 0.145*x2/sqrt(1 + (0.676*x1)**2))
    inputs: {x1: [0.2, 5], x2: [0.1, 8]}
    rows: 300
  - name: exact_067
    formula: 7.11*sqrt(1 + 8.32*x1**2*exp(-(0.67*x1)**2))
    inputs: {x1: [0.2, 4]}
    rows: 300
  - name: exact_068
    formula: 1.71*sin(1.17*sqrt(1 + (0.377*x1)**2))
    inputs: {x1: [0.1, 3]}
    rows: 300
  - name: exact_069
    formula: 3.17*(cos(1.53*x1) - 1.55/x1)
    inputs: {x1: [0.5, 4]}
    rows: 300
  - name: exact_070
    formula: 1.06*exp(-x1/(5.86*exp(-1/(0.442*x1))))
    inputs: {x1: [0.1, 4]}
    rows: 300
  - name: exact_071
    formula: 1.84*exp(-(3.82*sqrt(1 + 0.361*x1*x2)/x1 - 1.22)**2)
    inputs: {x1: [1, 5], x2: [0.2, 3]}
    rows: 300
  - name: exact_072
    formula: 3.39*(1 - exp(-3.59/(exp(0.133*x1*x2) - 1)))
    inputs: {x1: [1, 5], x2: [1, 5]}
    rows: 300
  - name: exact_073
    formula: 0.687*x1**2*(1 - exp(-0.66*x1))*x1
    inputs: {x1: [1, 4]}
    rows: 300
  - name: exact_074
    formula: 0.6*(x3*sin(0.929*(x2 + 1.2*x1)) + 1.38/sqrt(1 + (0.413*x3)**2))
    inputs: {x1: [1, 5], x2: [1, 3], x3: [0.5, 4]}
    rows: 300
  - name: exact_075
    formula: 0.602*x1/((1 + 0.119*(x1 + 0.854*x2))**2*(1 + 0.356*(x3 + 1.01*x1))**2)
    inputs: {x1: [0.2, 8], x2: [0.1, 4], x3: [0.1, 3]}
    rows: 300
  - name: exact_076
    formula: 3.9*sqrt(1 + 1.02*x1*x2*exp(-(0.197*x1**2)**2))
    inputs: {x1: [0.5, 4], x2: [0.5, 4]}
    rows: 300
  - name: exact_077
    formula: 2.82*log(1 + 4.65*x1/(1 + (0.377*x1**2)**2))
    inputs: {x1: [0.1, 4]}
    rows: 300
  - name: exact_078
    formula: 7.52/((exp(0.461*x1**2) - 1)*(1 + 0.331*x1**2))
    inputs: {x1: [1, 3]}
    rows: 300
  - name: exact_079
    formula: 5.06*x1*cos(0.347*x1)/(1 + 3.2/(1 + (0.372*x1)**2))
    inputs: {x1: [0.2, 8]}
    rows: 300
  - name: exact_080
    formula: 3.03*(exp(-1/(0.527*x1)) - 0.32*x1*sin(0.825*x1))
    inputs: {x1: [0.5, 8]}
    rows: 300
  - name: exact_081
    formula: 3.46*(x1*exp(-0.259*x2*x1) - 0.0552*x1)
    inputs: {x1: [0.1, 5], x2: [0.5, 8]}
    rows: 300
  - name: exact_082
    formula: 2.31*sqrt(1 + 0.971*x2)/(1 + exp(0.274*x1*x2 - 1.83))
    inputs: {x1: [0.1, 4], x2: [1, 4]}
    rows: 300
  - name: exact_083
    formula: 5.4*(sin(1.2*x1**2) + 0.527*(1 - exp(-0.085*x2**2)))
    inputs: {x1: [0.2, 3], x2: [1, 8]}
    rows: 300
  - name: exact_084
    formula: 3.21*(x2*sqrt(1 + (0.101*x1*x2)**2) + 1.05*x2*x1)
    inputs: {x1: [1, 4], x2: [0.5, 8]}
    rows: 300
  - name: exact_085
    formula: 5.16*(exp(-0.471*x1) - 0.0975*x2**2*exp(-(0.121*x1*x2 - 1.16)**2))
    inputs: {x1: [1, 5], x2: [0.5, 4]}
    rows: 300
  - name: exact_086
    formula: 0.986*exp(-(0.798*x1 - 0.835)**2)*sin(1.9*x1)
    inputs: {x1: [0.1, 3]}
    rows: 300
  - name: exact_087
    formula: 3.06*(x2*exp(-(0.706*x1 - 1.24)**2) + 1.6/(1 + 0.288*x2))
    inputs: {x1: [0.2, 4], x2: [0.2, 4]}
    rows: 300
  - name: exact_088
    formula: 0.957*x2*x4*(2.38 + sin(0.631*(x3 + 0.989*x4)))*x2*(1 - exp(-0.106*x4*x1))
    inputs: {x1: [0.1, 8], x2: [0.2, 3], x3: [0.2, 3], x4: [1, 8]}
    rows: 300
  - name: exact_089
    formula: 0.55*(x1/(1 + 1.12*x1) - 0.0271*x2**2*(2.24 + sin(0.592*x2)))
    inputs: {x1: [1, 3], x2: [0.2, 5]}
    rows: 300
  - name: exact_090
    formula: 1.09*x1*(2.05 + sin(1.71*x1))/(x1*(1 + (1.19*x1)**2))
    inputs: {x1: [1, 3]}
    rows: 300
  - name: exact_091
    formula: 2.74*(log(1 + 0.45*x1) - 1.67/x2)
    inputs: {x1: [1, 4], x2: [0.2, 3]}
    rows: 300
  - name: exact_092
    formula: 0.914*x1*x2*exp(-0.558*x2)*log(1 + 1.21*x2/x1)/x2
    inputs: {x1: [0.5, 8], x2: [0.5, 8]}
    rows: 300
  - name: exact_093
    formula: 3.45*x1*x2*(1.935 + sin(1.93*x2/x1))*exp(-x1/(0.597*x2))
    inputs: {x1: [1, 4], x2: [0.2, 5]}
    rows: 300
  - name: exact_094
    formula: 0.534*x1*x2/((1 + (0.775*x2)**2)*(1 + 4.14*exp(-(0.682*x1/x2)**2)))
    inputs: {x1: [1, 3], x2: [0.2, 3]}
    rows: 300
  - name: exact_095
    formula: 0.705*(x2*x1*exp(-x1/(0.698*x2)) - 39.4*exp(-0.473*x2))
    inputs: {x1: [0.2, 3], x2: [0.1, 8]}
    rows: 300
  - name: exact_096
    formula: 7.74*(9/4 + cos(4.41*x2/x4) + 12.2/(1 + 0.329*x1*x3)**2)
    inputs: {x1: [0.5, 3], x2: [0.1, 4], x3: [0.2, 8], x4: [0.5, 4]}
    rows: 300
  - name: exact_097
    formula: 2.18*(exp(-0.173*x1**2) + 0.0166*x1**2)
    inputs: {x1: [0.5, 8]}
    rows: 300
  - name: exact_098
    formula: 3.82*(cos(0.336*x1) - 0.0498*x1**2)
    inputs: {x1: [1, 8]}
    rows: 300
  - name: exact_099
    formula: 1.95*(x2*x1*exp(-1/(0.28*x3)) + 0.644*x4)
    inputs: {x1: [0.1, 4], x2: [0.1, 8], x3: [0.2, 4], x4: [1, 5]}
    rows: 300
  - name: lab_000
    formula: 6.06*(1/(1 + 0.568*x1*x2)**2 - 0.237*exp(-(0.83*x2/x1 - 1.4)**2))
    inputs: {x1: [0.5, 4], x2: [0.2, 4]}
    lab: on
  - name: lab_001
    formula: 6.02*(x2**2*(2.8 + sin(4.05*x3/x2)) + 5.24*x2*x1)
    inputs: {x1: [1, 3], x2: [0.2, 8], x3: [0.1, 5]}
    lab: on
  - name: lab_002
    formula: 1.03*x1*sin(1.76*x1/x2)/(1 + 0.374*x2*x1)
    inputs: {x1: [1, 3], x2: [0.5, 3]}
    lab: on
  - name: lab_003
    formula: 4.99*(2.81 + sin(1.42*x1) - 6.16*exp(-1/(1.28*x1)))
    inputs: {x1: [0.2, 3]}
    lab: on
  - name: lab_004
    formula: 6.96*log(1 + 0.613*x1)*x2/(1 + 0.297*x2*x1)**2
    inputs: {x1: [0.1, 5], x2: [0.5, 5]}
    lab: on
  - name: lab_005
    formula: 0.927*x2*x1*sqrt(1 + (0.692*x1)**2)/(1 + exp(0.135*x2*x1 - 1.36))
    inputs: {x1: [1, 4], x2: [0.5, 5]}
    lab: on
  - name: lab_006
    formula: 0.53*x2*exp(-(1.89*x1/x2 - 0.869)**2)*x1
    inputs: {x1: [0.1, 3], x2: [0.2, 4]}
    lab: on
  - name: lab_007
    formula: 3.91*x2*x3*(2.59 + cos(1.07*x2/x1))*x3
    inputs: {x1: [0.5, 4], x2: [0.2, 5], x3: [0.5, 3]}
    lab: on
  - name: lab_008
    formula: 2*x1**2*sqrt(1 + 0.219*x2)*log(1 + 0.503*x1/x2)
    inputs: {x1: [1, 8], x2: [0.2, 5]}
    lab: on
  - name: lab_009
    formula: 2.96*x2*(1 - exp(-0.122*x1*x2))*x2
    inputs: {x1: [0.1, 8], x2: [0.5, 8]}
    lab: on
  - name: lab_010
    formula: 4.93*(2.59 + sin(0.924*x3*(2.34 + cos(4.91*x2/x1))))
    inputs: {x1: [1, 3], x2: [0.2, 3], x3: [0.2, 4]}
    lab: on
  - name: lab_011
    formula: 5.87*(x2*x3*exp(-1/(1.65*x1)) + 1.14*sin(1.33*x1*x2)/x1)
    inputs: {x1: [0.1, 3], x2: [0.1, 3], x3: [0.2, 3]}
    lab: on
  - name: lab_012
    formula: 1.4*x2*x3*x3*x1/(exp(0.823*x1) - 1)
    inputs: {x1: [0.1, 4], x2: [0.1, 3], x3: [0.1, 8]}
    lab: on
  - name: lab_013
    formula: 2.54*(1 - exp(-0.053*x2**2))/(1 + 0.43*x3*(2.04 + cos(0.434*(x1 + 1.22*x3))))
    inputs: {x1: [0.5, 5], x2: [0.2, 8], x3: [0.1, 4]}
    lab: on
  - name: lab_014
    formula: 1.14*(log(1 + 0.504*x1*x2) + 0.221*x1**2)
    inputs: {x1: [1, 3], x2: [0.2, 4]}
    lab: on
  - name: lab_015
    formula: 6.99*(x1*x2*(2.68 + sin(5.05*x3/x2)) + 71.1*x3**2*exp(-1/(0.107*x1*x2)))
    inputs: {x1: [0.2, 8], x2: [1, 8], x3: [0.1, 4]}
    lab: on
  - name: lab_016
    formula: 5.33*(2.33 + sin(3.1*x1/x2))/(1 + exp(2.63*x3/x1 - 0.794))
    inputs: {x1: [0.1, 4], x2: [0.2, 4], x3: [0.2, 4]}
    lab: on
  - name: lab_017
    formula: 0.511*cos(1.77*(2.08 + sin(0.334*x2*x1)))
    inputs: {x1: [0.2, 5], x2: [1, 8]}
    lab: on
  - name: lab_018
    formula: 4.45*exp(-0.339*x2)*x1*exp(-(2.2*x2/x1 - 0.811)**2)
    inputs: {x1: [0.1, 8], x2: [0.2, 4]}
    lab: on
  - name: lab_019
    formula: 3.46/(1 + (1.03*x2*exp(-(0.142*x2*x1)**2))**2)
    inputs: {x1: [0.5, 4], x2: [0.5, 8]}
    lab: on
  - name: lab_020
    formula: 0.678*exp(-1.31*sin(0.438*x1))
    inputs: {x1: [1, 8]}
    lab: on
  - name: lab_021
    formula: 6.6*(1.761 + cos(3.64*x1/x2))*(1 - exp(-0.433*x1*x2))
    inputs: {x1: [1, 3], x2: [0.2, 5]}
    lab: on
  - name: lab_022
    formula: 0.657*x2*x1*log(1 + 0.936*x2)/(1 + 5.22*x1*exp(-0.876*x1))
    inputs: {x1: [0.5, 4], x2: [0.5, 3]}
    lab: on
  - name: lab_023
    formula: 0.569/(1 + (0.532*x1**2*exp(-(1.48*x2 - 0.792)**2))**2)
    inputs: {x1: [0.1, 8], x2: [0.2, 3]}
    lab: on
  - name: lab_024
    formula: 7.76*exp(-(1.3*x1/x2)**2)*x2*cos(0.281*x1*x2)
    inputs: {x1: [0.1, 5], x2: [0.2, 5]}
    lab: on
  - name: lab_025
    formula: 2.6*x1*(1 - exp(-1.2*x2/x1))/sqrt(1 + (0.52*x1*x2)**2)
    inputs: {x1: [0.1, 3], x2: [0.1, 4]}
    lab: on
  - name: lab_026
    formula: 2.01*exp(-(0.0694*(x2 + 2*x3) - 1.32)**2)/(1 + (3.4*x1/x3)**2)
    inputs: {x1: [0.5, 4], x2: [0.2, 5], x3: [0.5, 5]}
    lab: on
  - name: lab_027
    formula: 1.92*x1*x2*exp(-0.045*x2*x3)/(1 + 4.57/x3)
    inputs: {x1: [0.5, 3], x2: [1, 8], x3: [0.2, 8]}
    lab: on
  - name: lab_028
    formula: 1.07*x2*(1 - exp(-0.563*x1*x2))/(1 + 0.273*x1)
    inputs: {x1: [0.5, 4], x2: [0.1, 3]}
    lab: on
  - name: lab_029
    formula: 2.94*sin(0.442*x3*x1)*cos(1.62*x2/x1)
    inputs: {x1: [0.1, 5], x2: [0.5, 4], x3: [0.5, 3]}
    lab: on
  - name: lab_030
    formula: 6.67*x2*x3*log(1 + 1.14*x3)/(x2*(1 + 0.738*x1/x3))
    inputs: {x1: [0.2, 5], x2: [1, 5], x3: [0.5, 3]}
    lab: on
  - name: lab_031
    formula: 0.513*(sqrt(1 + (0.313*x1*x2)**2) + 0.454*x2**2)
    inputs: {x1: [0.1, 5], x2: [0.5, 5]}
    lab: on
  - name: lab_032
    formula: 4.42*(x1/(1 + 0.794*x1)**2 + 0.151*x2**2)
    inputs: {x1: [0.2, 4], x2: [0.2, 4]}
    lab: on
  - name: lab_033
    formula: 2.03*x2*(1 - exp(-0.686*x1))*x2
    inputs: {x1: [0.2, 4], x2: [0.5, 8]}
    lab: on
  - name: lab_034
    formula: 0.864*(x1**2*exp(-(0.423*x3 - 1.24)**2) + 1.37*x2/(1 + 0.606*x3))
    inputs: {x1: [0.2, 3], x2: [0.5, 3], x3: [0.1, 3]}
    lab: on
  - name: lab_035
    formula: 0.547*x4*log(1 + 0.648*x2*x3)/sqrt(1 + (0.326*(x1 + 0.7*x2))**2)
    inputs: {x1: [0.5, 3], x2: [0.5, 5], x3: [0.1, 3], x4: [0.2, 8]}
    lab: on
  - name: lab_036
    formula: 6.43*x2*(1.753 + sin(0.478*x1))/(1 + 3.1/x3)
    inputs: {x1: [0.1, 5], x2: [0.2, 5], x3: [0.5, 5]}
    lab: on
  - name: lab_037
    formula: 5.33*(2.71 + sin(1.56*x2/x1) - 19.4/x2)
    inputs: {x1: [1, 3], x2: [0.5, 8]}
    lab: on
  - name: lab_038
    formula: 1.28*cos(0.371*(x2 + 1.56*x1))/(1 + 2.94*exp(-(0.838*x1/x2)**2))
    inputs: {x1: [0.2, 4], x2: [1, 3]}
    lab: on
  - name: lab_039
    formula: 2.94*exp(-1.63*x1*exp(-1/(0.154*x1*x2)))
    inputs: {x1: [1, 3], x2: [0.5, 4]}
    lab: on
  - name: lab_040
    formula: 7.46*(x4*x3*(1 - exp(-0.163*x2)) - 4.49*sin(0.899*x4*x1))
    inputs: {x1: [0.2, 4], x2: [0.5, 8], x3: [1, 8], x4: [0.5, 3]}
    lab: on
  - name: lab_041
    formula: 6.29/(1 + 3.2*x1/(1 + 2.24*x2/x1))**2
    inputs: {x1: [1, 3], x2: [0.1, 4]}
    lab: on
  - name: lab_042
    formula: 2.51*cos(1.86*log(1 + 3.12*x2/x1))
    inputs: {x1: [1, 8], x2: [0.2, 3]}
    lab: on
  - name: lab_043
    formula: 7.59*x2*x1*exp(-1/(0.0611*x2**2))/(1 + 0.28*x1)
    inputs: {x1: [0.2, 8], x2: [0.1, 8]}
    lab: on
  - name: lab_044
    formula: 0.871*exp(-(3.15*exp(-(0.374*x1**2 - 1.29)**2) - 0.844)**2)
    inputs: {x1: [0.2, 3]}
    lab: on
  - name: lab_045
    formula: 0.86*(1 - exp(-0.314*x1) + 0.133*x1*x2)
    inputs: {x1: [0.2, 8], x2: [1, 3]}
    lab: on
  - name: lab_046
    formula: 0.664*(exp(-0.0723*x1*x2) - 0.631/(1 + 0.0257*x1**2))
    inputs: {x1: [0.2, 8], x2: [0.2, 5]}
    lab: on
  - name: lab_047
    formula: 1.54/((1 + 2.48*x1/x3)*(1 + 1.93*x1/(1 + (0.893*x2/x3)**2)))
    inputs: {x1: [1, 3], x2: [0.5, 5], x3: [0.5, 5]}
    lab: on
  - name: lab_048
    formula: 1.35*(1/(x1*(1 + 0.616*x2)) + 0.0416*x1)
    inputs: {x1: [1, 4], x2: [0.5, 8]}
    lab: on
  - name: lab_049
    formula: 2.8*(1/(1 + (0.18*x1*x2)**2) + 0.0898*x1*x3)
    inputs: {x1: [0.5, 4], x2: [0.5, 5], x3: [1, 5]}
    lab: on
  - name: lab_050
    formula: 1.99*(x2*exp(-(0.0806*(x1 + 1.12*x2) - 1.33)**2) + 4.4*sin(0.851*x1))
    inputs: {x1: [1, 8], x2: [1, 5]}
    lab: on
  - name: lab_051
    formula: 4.9*(1 - exp(-0.846*x1/x2))*x1/(1 + (0.358*x2)**2)
    inputs: {x1: [0.1, 4], x2: [1, 3]}
    lab: on
  - name: lab_052
    formula: 2.13*(exp(-(0.345*x1*x2 - 1.44)**2)/x2 + 0.07*x3)
    inputs: {x1: [0.5, 5], x2: [0.1, 4], x3: [0.5, 5]}
    lab: on
  - name: lab_053
    formula: 0.881*(exp(-(1.15*x2)**2) - 0.0068*x1*x2)
    inputs: {x1: [0.5, 5], x2: [0.1, 4]}
    lab: on
  - name: lab_054
    formula: 7.21/sqrt(1 + (0.507*x1**2*sin(1.36*x1))**2)
    inputs: {x1: [1, 3]}
    lab: on
  - name: lab_055
    formula: 6.03*(exp(-(0.422*x2*x1)**2)/x3 + 0.0672*sin(2.84*x2/x1))
    inputs: {x1: [0.1, 3], x2: [0.2, 3], x3: [1, 8]}
    lab: on
  - name: lab_056
    formula: 1.69/(1 + 30.2*exp(-(0.405*x1)**2))**2
    inputs: {x1: [0.2, 8]}
    lab: on
  - name: lab_057
    formula: 1.23*(1.785 + sin(0.456*(x2 + 1.21*x1)))*x2*exp(-2.01*x2/x1)
    inputs: {x1: [0.2, 5], x2: [0.1, 5]}
    lab: on
  - name: lab_058
    formula: 2.1*sin(1.89*x2)*x2*exp(-0.171*(x2 + 0.866*x1))
    inputs: {x1: [0.2, 4], x2: [0.5, 3]}
    lab: on
  - name: lab_059
    formula: 6.71*x1**2*sqrt(1 + (0.661*x2)**2)*x1*x2*cos(3.48*x1/x2)
    inputs: {x1: [1, 4], x2: [0.2, 3]}
    lab: on
  - name: lab_060
    formula: 0.636*((2.65 + cos(2.55*x1))/x1 + 0.949*x1)
    inputs: {x1: [0.5, 3]}
    lab: on
  - name: lab_061
    formula: 2.24*(1 - exp(-1.07*x2/x1) - 0.258*x3*x1)
    inputs: {x1: [1, 3], x2: [0.2, 8], x3: [0.2, 3]}
    lab: on
  - name: lab_062
    formula: 3.01*(1 - exp(-0.172*x1**2))/(exp(0.205*x2*x1) - 1)
    inputs: {x1: [0.1, 4], x2: [1, 4]}
    lab: on
  - name: lab_063
    formula: 1.18*(1 - exp(-0.19*x2**2*exp(-(0.461*x1/x2)**2)))
    inputs: {x1: [0.2, 5], x2: [1, 3]}
    lab: on
  - name: lab_064
    formula: 2.94/(1 + 7.09*exp(-(0.193*x2*x1 - 1.28)**2))**2
    inputs: {x1: [0.2, 8], x2: [0.1, 5]}
    lab: on
  - name: lab_065
    formula: 5.73*log(1 + 0.378*x2)*cos(0.299*x1**2)
    inputs: {x1: [0.2, 5], x2: [0.1, 5]}
    lab: on
  - name: lab_066
    formula: 3.89/((1 + exp(1.06*x1 - 1.46))*x1)
    inputs: {x1: [0.1, 3]}
    lab: on
  - name: lab_067
    formula: 0.885*(2.12 + cos(0.315*x2*x1))/(x2*(1 + 3.3/(x1*(exp(0.72*x2/x1) - 1))))
    inputs: {x1: [1, 4], x2: [0.2, 8]}
    lab: on
  - name: lab_068
    formula: 1.33*(x1**2*sqrt(1 + 0.498*x1) - 8.87*cos(2.04*x1))
    inputs: {x1: [0.5, 4]}
    lab: on
  - name: lab_069
    formula: 1.38*(1.892 + sin(0.923*x2))/(1 + 0.24*x1*x2)
    inputs: {x1: [0.1, 3], x2: [0.1, 4]}
    lab: on
  - name: lab_070
    formula: 3.86*(1 - exp(-0.594*x4*x3))/(x1*(1 + 2.27/x2))
    inputs: {x1: [0.2, 5], x2: [0.1, 8], x3: [0.2, 5], x4: [0.1, 3]}
    lab: on
  - name: lab_071
    formula: 3.87*x2*x1*cos(6.39*x2/x3)/(1 + 0.196*x1*x2)
    inputs: {x1: [0.5, 5], x2: [0.5, 3], x3: [1, 5]}
    lab: on
  - name: lab_072
    formula: 2.79*(x1/(1 + exp(0.259*x3*x2 - 0.967)) - 0.173*x2**2)
    inputs: {x1: [0.1, 3], x2: [0.2, 4], x3: [0.1, 4]}
    lab: on
  - name: lab_073
    formula: 2.48*(sin(0.423*x2*x1) - 0.232*(2.22 + sin(0.411*x1)))
    inputs: {x1: [0.5, 8], x2: [1, 5]}
    lab: on
  - name: lab_074
    formula: 0.675*(1.814 + sin(1.84*x1))*x1*sqrt(1 + (0.408*(x1 + 0.508*x2))**2)
    inputs: {x1: [0.1, 3], x2: [0.1, 4]}
    lab: on
  - name: lab_075
    formula: 6.53*cos(1.18*x1)*exp(-(0.491*x1 - 1.47)**2)
    inputs: {x1: [1, 4]}
    lab: on
  - name: lab_076
    formula: 5.45*x1*x2*exp(-(0.187*(x1 + 1.83*x2) - 1.44)**2)/(1 + 0.117*x1**2)
    inputs: {x1: [0.2, 5], x2: [0.2, 5]}
    lab: on
  - name: lab_077
    formula: 0.683*cos(1.12*x2)*(1.827 + cos(2.09*x1/x2))
    inputs: {x1: [0.1, 4], x2: [1, 3]}
    lab: on
  - name: lab_078
    formula: 1.31*(log(1 + 0.322*x1) + 0.874*x2*exp(-1/(0.574*x1)))
    inputs: {x1: [0.2, 8], x2: [0.2, 5]}
    lab: on
  - name: lab_079
    formula: 5.19*(sin(1.43*x1/x2) - 0.44*x1*x2*cos(0.655*x1))
    inputs: {x1: [0.2, 8], x2: [0.1, 3]}
    lab: on
  - name: lab_080
    formula: 0.624*x1*exp(-0.39*(x2 + 0.923*x1))/(1 + 0.0614*x1**2)
    inputs: {x1: [0.5, 8], x2: [0.1, 4]}
    lab: on
  - name: lab_081
    formula: 1.29*x1*log(1 + 0.953*x3)/(1 + 0.273*x2)
    inputs: {x1: [1, 4], x2: [0.5, 8], x3: [1, 3]}
    lab: on
  - name: lab_082
    formula: 0.831*(1.941 + cos(0.913*x2**2))/(1 + 0.432*x1)
    inputs: {x1: [0.5, 3], x2: [1, 3]}
    lab: on
  - name: lab_083
    formula: 2.53*(1/(1 + (0.0611*x1*x2)**2) - 0.795/(1 + 0.101*x2**2))
    inputs: {x1: [1, 8], x2: [1, 5]}
    lab: on
  - name: lab_084
    formula: 4.65*exp(-(0.565*x2 - 0.821)**2)*x1*log(1 + 0.255*x3)
    inputs: {x1: [0.2, 5], x2: [0.5, 4], x3: [0.2, 8]}
    lab: on
  - name: lab_085
    formula: 1.53*x2/(1 + exp(0.426*x1*x2 - 1.52))
    inputs: {x1: [0.5, 4], x2: [0.2, 4]}
    lab: on
  - name: lab_086
    formula: 6.84*(1/(1 + 1.21*x1) - 0.895*sin(1.63*x1**2))
    inputs: {x1: [0.1, 3]}
    lab: on
  - name: lab_087
    formula: 2.47*(exp(-0.139*x1*x3)/x2 - 0.412*cos(0.624*x1*x3))
    inputs: {x1: [1, 5], x2: [0.2, 5], x3: [0.1, 4]}
    lab: on
  - name: lab_088
    formula: 1.52*(x1**2*(1 - exp(-0.255*x4)) + 0.771*x2/(exp(0.453*x3) - 1))
    inputs: {x1: [0.5, 3], x2: [0.5, 5], x3: [0.5, 4], x4: [0.1, 8]}
    lab: on
  - name: lab_089
    formula: 4.06*exp(-(0.149*(x1 + 0.753*x2))**2)*(1 - exp(-0.368*x2))/x2
    inputs: {x1: [0.2, 4], x2: [0.5, 8]}
    lab: on
  - name: lab_090
    formula: 6.29*(2.3 + sin(0.606*(x1 + 1.33*x2)))*x1*x2
    inputs: {x1: [1, 4], x2: [0.1, 4]}
    lab: on
  - name: lab_091
    formula: 1.13*x2*x1*sin(2.64*x1)/(1 + 0.436*x1*x2)
    inputs: {x1: [0.5, 3], x2: [0.1, 5]}
    lab: on
  - name: lab_092
    formula: 2.33*(x2**2*sin(0.76*x1) + 88.9*exp(-0.577*x2/x3))
    inputs: {x1: [0.5, 8], x2: [1, 8], x3: [0.2, 4]}
    lab: on
  - name: lab_093
    formula: 0.642*(1.881 + cos(1.13*x1/x2) + 4.33*log(1 + 0.209*x2**2)/x2)
    inputs: {x1: [0.1, 8], x2: [0.5, 4]}
    lab: on
  - name: lab_094
    formula: 6.58*(exp(-(0.521*x2/x1)**2) + 0.703/x1)
    inputs: {x1: [0.2, 3], x2: [0.2, 4]}
    lab: on
  - name: lab_095
    formula: 0.811*(exp(-1/(0.185*x1)) - 0.143*sqrt(1 + 0.653*x2))
    inputs: {x1: [0.5, 5], x2: [0.2, 3]}
    lab: on
  - name: lab_096
    formula: 0.84*x1*sin(1.31*x1)*x1**2
    inputs: {x1: [0.5, 3]}
    lab: on
  - name: lab_097
    formula: 4.46*(1 - exp(-1.19*x1))/(1 + 6.02*exp(-4.6*x2/x3))
    inputs: {x1: [0.1, 4], x2: [0.1, 3], x3: [0.1, 8]}
    lab: on
  - name: lab_098
    formula: 4.82*(exp(-(2.13*x2/x1 - 0.782)**2) + 0.229*x3**2)
    inputs: {x1: [0.5, 8], x2: [0.1, 5], x3: [0.1, 3]}
    lab: on
  - name: lab_099
    formula: 3.39*x2/((1 + (1.18*x1)**2)*(1 + 0.396*x1*x2*exp(-0.41*x1)))
    inputs: {x1: [0.2, 5], x2: [0.2, 5]}
    lab: on

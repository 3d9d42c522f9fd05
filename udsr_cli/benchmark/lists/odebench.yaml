# ODEBench (d'Ascoli, Becker, Mathis, Schwaller and Kilbertus, 2024; MIT licence): 63 systems, most
# from Strogatz's textbook. The rates of x0, x1, ..., and two starts. Time runs from 0 to 10.
format_version: 1
odebench_1:
  rates:
    - (0.7 - x0 / 1.2) / 2.31
  starts: [[10.0], [3.54]]
odebench_2:
  rates:
    - 0.23 * x0
  starts: [[4.78], [0.87]]
odebench_3:
  rates:
    - 0.79 * x0 * (1 - x0 / 74.3)
  starts: [[7.3], [21.0]]
odebench_4:
  rates:
    - 1 / (1 + exp(0.5 - x0 / 0.96)) - 0.5
  starts: [[0.8], [0.02]]
odebench_5:
  rates:
    - 9.81 - 0.0021175 * x0**2
  starts: [[0.5], [73.0]]
odebench_6:
  rates:
    - 2.1 * x0 - 0.5 * x0**2
  starts: [[0.13], [2.24]]
odebench_7:
  rates:
    - 0.032 * x0 * log(2.29 * x0)
  starts: [[1.73], [9.5]]
odebench_8:
  rates:
    - 0.14 * x0 * (1 - x0 / 130.0) * (x0 / 4.4 - 1)
  starts: [[6.123], [2.1]]
odebench_9:
  rates:
    - (1 - x0) * 0.32 - x0 * 0.28
  starts: [[0.14], [0.55]]
odebench_10:
  rates:
    - (1 - x0) * 0.2 * x0**1.2 - x0 * (1 - 0.2) * (1 - x0)**1.2
  starts: [[0.83], [0.34]]
odebench_11:
  rates:
    - -x0**3
  starts: [[3.4], [1.6]]
odebench_12:
  rates:
    - 1.8 * x0 - 0.1107 * x0**2
  starts: [[11.0], [1.3]]
odebench_13:
  rates:
    - 0.0981 * sin(x0) * (9.7 * cos(x0) - 1)
  starts: [[3.1], [2.4]]
odebench_14:
  rates:
    - 0.78 * x0 * (1 - x0 / 81.0) - 0.9 * x0**2 / (21.2**2 + x0**2)
  starts: [[2.76], [23.3]]
odebench_15:
  rates:
    - 0.4 * x0 * (1 - x0 / 95.0) - x0**2 / (1 + x0**2)
  starts: [[44.3], [4.5]]
odebench_16:
  rates:
    - 0.1 * x0 - (-0.04) * x0**3 - 0.001 * x0**5
  starts: [[0.94], [1.65]]
odebench_17:
  rates:
    - 0.4 * x0 * (1 - x0 / 100.0) - 0.3
  starts: [[14.3], [34.2]]
odebench_18:
  rates:
    - 0.4 * x0 * (1 - x0 / 100.0) - 0.24 * x0 / (50.0 + x0)
  starts: [[21.1], [44.1]]
odebench_19:
  rates:
    - x0 * (1 - x0) - 0.08 * x0 / (0.8 + x0)
  starts: [[0.13], [0.03]]
odebench_20:
  rates:
    - 0.1 - 0.55 * x0 + x0**2 / (1 + x0**2)
  starts: [[0.002], [0.25]]
odebench_21:
  rates:
    - 1.2 - 0.2 * x0 - exp(-x0)
  starts: [[0.0], [0.8]]
odebench_22:
  rates:
    - 1.4 + 0.4 * x0**5 / (123.0 + x0**5) - 0.89 * x0
  starts: [[3.1], [6.3]]
odebench_23:
  rates:
    - 0.21 - sin(x0)
  starts: [[-2.74], [1.65]]
odebench_24:
  rates:
    - x1
    - -2.1 * x0
  starts: [[0.4, -0.03], [0.0, 0.2]]
odebench_25:
  rates:
    - x1
    - -4.5 * x0 - 0.43 * x1
  starts: [[0.12, 0.043], [0.0, -0.3]]
odebench_26:
  rates:
    - x0 * (3.0 - x0 - 2.0 * x1)
    - x1 * (2.0 - x0 - x1)
  starts: [[5.0, 4.3], [2.3, 3.6]]
odebench_27:
  rates:
    - x0 * (1.84 - 1.45 * x1)
    - -x1 * (3.0 - 1.62 * x0)
  starts: [[8.3, 3.4], [0.4, 0.65]]
odebench_28:
  rates:
    - x1
    - -0.9 * sin(x0)
  starts: [[-1.9, 0.0], [0.3, 0.8]]
odebench_29:
  rates:
    - 0.65 * x0 * x1
    - x1**2 - x0**2
  starts: [[3.2, 1.4], [1.3, 0.2]]
odebench_30:
  rates:
    - x0 * (x1 - 1.61 * x0 * x1)
    - x1 * (x0 - 1.61 * x0 * x1)
  starts: [[0.3, 0.04], [0.1, 0.21]]
odebench_31:
  rates:
    - -0.4 * x0 * x1
    - 0.4 * x0 * x1 - 0.314 * x1
  starts: [[7.2, 0.98], [20.0, 12.4]]
odebench_32:
  rates:
    - x1
    - -0.18 * x1 + x0 - x0**3
  starts: [[-1.8, -1.8], [5.8, 0.0]]
odebench_33:
  rates:
    - -sin(x1) - 0.08 * x0**2
    - x0 - cos(x1) / x0
  starts: [[5.0, 0.7], [9.81, -0.8]]
odebench_34:
  rates:
    - x1
    - sin(x0) * (cos(x0) - 0.93)
  starts: [[2.1, 0.0], [-1.2, -0.2]]
odebench_35:
  rates:
    - cot(x1) * cos(x0)
    - sin(x0) * (cos(x1)**2 + 4.2 * sin(x1)**2)
  starts: [[1.13, -0.3], [2.4, 1.7]]
odebench_36:
  rates:
    - x1
    - -sin(x0) - x1 - 0.07 * cos(x0) * x1
  starts: [[0.45, 0.9], [1.34, -0.8]]
odebench_37:
  rates:
    - x1
    - -x0 - 0.43 * (x0**2 - 1) * x1
  starts: [[2.2, 0.0], [0.1, 3.2]]
odebench_38:
  rates:
    - 3.37 * (x1 - x0**3 / 3 + x0)
    - -x0 / 3.37
  starts: [[0.7, 0.0], [-1.1, -0.7]]
odebench_39:
  rates:
    - -x0 + 2.4 * x1 + x0**2 * x1
    - 0.07 - 2.4 * x0 - x0**2 * x1
  starts: [[0.4, 0.31], [0.2, -0.7]]
odebench_40:
  rates:
    - x1
    - -x0 + 0.886 * x1 * (1 - x0**2)
  starts: [[0.63, -0.03], [0.2, 0.2]]
odebench_41:
  rates:
    - 15.3 * (x1 - x0) * (0.001 + x0**2) - x0
    - 0.3 - x0
  starts: [[0.8, 0.3], [0.02, 1.2]]
odebench_42:
  rates:
    - 8.9 - x0 - 4.0 * x0 * x1 / (1 + x0**2)
    - 1.4 * x0 * (1 - x1 / (1 + x0**2))
  starts: [[0.2, 0.35], [3.0, 7.8]]
odebench_43:
  rates:
    - x1
    - 1.67 - sin(x0) - 0.64 * x1
  starts: [[1.47, -0.2], [-1.9, 0.03]]
odebench_44:
  rates:
    - x1
    - 1.67 - sin(x0) - 0.64 * x1 * abs(x1)
  starts: [[1.47, -0.2], [-1.9, 0.03]]
odebench_45:
  rates:
    - 0.5 * (1 - x0) - x0 * x1**2
    - x0 * x1**2 - 0.02 * x1
  starts: [[1.4, 0.2], [0.32, 0.64]]
odebench_46:
  rates:
    - 0.33 * sin(x0 - x1) - sin(x0)
    - 0.33 * sin(x1 - x0) - sin(x1)
  starts: [[0.54, -0.1], [0.43, 1.21]]
odebench_47:
  rates:
    - -x0 + 1 / (1 + exp(4.89 * x1 - 1.4))
    - -x1 + 1 / (1 + exp(4.89 * x0 - 1.4))
  starts: [[0.65, 0.59], [3.2, 10.3]]
odebench_48:
  rates:
    - 18.3 - x0 - x0 * x1 / (1 + 0.48 * x0**2)
    - 11.23 - x0 * x1 / (1 + 0.48 * x0**2)
  starts: [[0.1, 30.4], [13.2, 5.21]]
odebench_49:
  rates:
    - 1 - (3.03 + 1) * x0 + 3.1 * x0**2 * x1
    - 3.03 * x0 - 3.1 * x0**2 * x1
  starts: [[0.7, -1.4], [2.1, 1.3]]
odebench_50:
  rates:
    - 0.24 - x0 + x0**2 * x1
    - 1.43 - x0**2 * x1
  starts: [[0.14, 0.6], [1.5, 0.9]]
odebench_51:
  rates:
    - 1.432 + sin(x1) * cos(x0)
    - 0.972 + sin(x1) * cos(x0)
  starts: [[2.2, 0.67], [0.03, -0.12]]
odebench_52:
  rates:
    - 0.1 * (x1 - x0)
    - 0.21 * (x0 * x2 - x1)
    - 0.34 * (3.1 + 1 - x2 - 3.1 * x0 * x1)
  starts: [[1.3, 1.1, 0.89], [0.89, 1.3, 1.1]]
odebench_53:
  rates:
    - 0.1 - 0.4 * x1 * x0 / (0.1 + x0) - 0.05 * x0
    - 0.6 * x2 * (0.1 + x1) - 0.2 * x1 / (0.1 + x1) - 7.95 * x0 * x1 / (2.0 + x1)
    - -0.6 * x2 * (0.1 + x1) + 0.2 * x1 / (0.1 + x1) + 7.95 * x0 * x1 / (2.0 + x1)
  starts: [[0.005, 0.26, 2.15], [0.248, 0.0973, 0.0027]]
odebench_54:
  rates:
    - 5.1 * (x1 - x0)
    - 12.0 * x0 - x1 - x0 * x2
    - x0 * x1 - 1.67 * x2
  starts: [[2.3, 8.1, 12.4], [10.0, 20.0, 30.0]]
odebench_55:
  rates:
    - 10.0 * (x1 - x0)
    - 99.96 * x0 - x1 - x0 * x2
    - x0 * x1 - 2.6666666666666665 * x2
  starts: [[2.3, 8.1, 12.4], [10.0, 20.0, 30.0]]
odebench_56:
  rates:
    - 10.0 * (x1 - x0)
    - 28.0 * x0 - x1 - x0 * x2
    - x0 * x1 - 2.6666666666666665 * x2
  starts: [[2.3, 8.1, 12.4], [10.0, 20.0, 30.0]]
odebench_57:
  rates:
    - 5.0 * (- x1 - x2)
    - 5.0 * (x0 + (-0.2) * x1)
    - 5.0 * (0.2 + x2 * (x0 - 5.7))
  starts: [[2.3, 1.1, 0.8], [-0.1, 4.1, -2.1]]
odebench_58:
  rates:
    - 5.0 * (- x1 - x2)
    - 5.0 * (x0 + 0.1 * x1)
    - 5.0 * (0.2 + x2 * (x0 - 5.7))
  starts: [[2.3, 1.1, 0.8], [-0.1, 4.1, -2.1]]
odebench_59:
  rates:
    - 5.0 * (- x1 - x2)
    - 5.0 * (x0 + 0.2 * x1)
    - 5.0 * (0.2 + x2 * (x0 - 5.7))
  starts: [[2.3, 1.1, 0.8], [-0.1, 4.1, -2.1]]
odebench_60:
  rates:
    - x0 * (x2 - 0.7) - 3.5 * x1
    - 3.5 * x0 + x1 * (x2 - 0.7)
    - 0.65 + 0.95 * x2 - x2**3 / 3. - (x0**2 + x1**2) * (1 + 0.25 * x2) + 0.1 * x2 * x0**3
  starts: [[0.1, 0.05, 0.05], [-0.3, 0.2, 0.1]]
odebench_61:
  rates:
    - 5.0 * x0 - x1 * x2
    - (-10.0) * x1 + x0 * x2
    - (-3.8) * x2 + x0 * x1 / 3.0
  starts: [[15, -15, -15], [8, 14, -10]]
odebench_62:
  rates:
    - -x0 + 1 / (1 + exp(0.89 * x2 + 0.4 * x1 - 1.4))
    - 1.0 * (x0 - x1)
    - -x2 + 1 / (1 + exp(0.89 * x0 + 0.4 * x3 - 1.4))
    - 1.0 * (x2 - x3)
  starts: [[2.25, -0.5, -1.13, 0.4], [0.342, -0.431, -0.86, 0.041]]
odebench_63:
  rates:
    - -0.28 * x0 * x2
    - 0.28 * x0 * x2 - 0.47 * x1
    - 0.47 * x1 - 0.3 * x2
    - 0.3 * x2
  starts: [[0.6, 0.3, 0.09, 0.01], [0.4, 0.3, 0.25, 0.05]]

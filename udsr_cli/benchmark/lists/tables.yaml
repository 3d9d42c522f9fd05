# PMLB tables with no known law (Olson et al., 2017), by suite and group. `blackbox` has the tables
# for which Shojaee et al. (2023) publish TPSR's results; `wide` has more than ten inputs.
blackbox:
  friedman: [564_fried, 579_fri_c0_250_5, 591_fri_c1_100_10, 593_fri_c1_1000_10, 594_fri_c2_100_5,
    595_fri_c0_1000_10, 596_fri_c2_250_5, 597_fri_c2_500_5, 599_fri_c2_1000_5, 601_fri_c1_250_5, 602_fri_c3_250_10,
    604_fri_c4_500_10, 606_fri_c2_1000_10, 608_fri_c3_1000_10, 609_fri_c0_1000_5, 611_fri_c3_100_5,
    612_fri_c1_1000_5, 613_fri_c3_250_5, 615_fri_c4_250_10, 617_fri_c3_500_5, 621_fri_c0_100_10, 623_fri_c4_1000_10,
    624_fri_c0_100_5, 627_fri_c2_500_10, 628_fri_c3_1000_5, 631_fri_c1_500_5, 634_fri_c2_100_10, 635_fri_c0_250_10,
    641_fri_c1_500_10, 646_fri_c3_500_10, 647_fri_c1_250_10, 649_fri_c0_500_5, 654_fri_c0_500_10,
    656_fri_c1_100_5, 657_fri_c2_250_10]
  other: [192_vineyard, 218_house_8L, 225_puma8NH, 228_elusage, 230_machine_cpu, 522_pm10, 529_pollen,
    537_houses, 547_no2, 561_cpu, 659_sleuth_ex1714, 665_sleuth_case2002, 666_rmftsa_ladata, 678_visualizing_environmental,
    687_sleuth_ex1605, 690_visualizing_galaxy, 712_chscase_geyser1, 1030_ERA, 1096_FacultySalaries,
    1199_BNG_echoMonths]
wide:
  wide: [195_auto_price, 505_tecator, 560_bodyfat, 582_fri_c1_500_25, 603_fri_c0_250_50]
# With those above, these are the 122 black-box tables of SRBench (La Cava et al., 2021).
rest:
  friedman: [581_fri_c3_500_25, 583_fri_c1_1000_50, 584_fri_c4_500_25, 586_fri_c3_1000_25,
    588_fri_c4_1000_100, 589_fri_c2_1000_25, 590_fri_c0_1000_50, 592_fri_c4_1000_25,
    598_fri_c0_1000_25, 605_fri_c2_250_25, 607_fri_c4_1000_50, 616_fri_c4_500_50,
    618_fri_c3_1000_50, 620_fri_c1_1000_25, 622_fri_c2_1000_50, 626_fri_c2_500_50,
    633_fri_c0_500_25, 637_fri_c1_500_50, 643_fri_c2_500_25, 644_fri_c4_250_25, 645_fri_c3_500_50,
    648_fri_c1_250_50, 650_fri_c0_500_50, 651_fri_c0_100_25, 653_fri_c0_250_25, 658_fri_c3_250_25]
  other: [197_cpu_act, 201_pol, 207_autoPrice, 210_cloud, 215_2dplanes, 227_cpu_small, 229_pwLinear,
    294_satellite_image, 344_mv, 485_analcatdata_vehicle, 503_wind, 519_vinnie,
    523_analcatdata_neavote, 527_analcatdata_election2000, 542_pollution, 556_analcatdata_apnea2,
    557_analcatdata_apnea1, 562_cpu_small, 573_cpu_act, 574_house_16H, 663_rabe_266,
    695_chatfield_4, 706_sleuth_case1202, 1027_ESL, 1028_SWD, 1029_LEV, 1089_USCrime, 1191_BNG_pbc,
    1193_BNG_lowbwt, 1196_BNG_pharynx, 1201_BNG_breastTumor, 1203_BNG_pwLinear, 1595_poker,
    4544_GeographicalOriginalofMusic, banana, titanic]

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

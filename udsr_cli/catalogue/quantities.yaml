# What a column can be, and how its header shows that. docs/catalogue.md has the format.
format_version: 1
quantities:
  time:
    words: [time, duration, elapsed, second, sec, minute, hour, hr, hrs, mins, day, week, month, year, yr, age,
            date, generation, incubation, days in milk]
    symbols: [t, min, DIM]
    units: [fs, ps, ns, us, μs, ms, s, sec, min, h, hr, d, wk, yr]
  age:
    words: [age]
  month:
    words: [month]
  day of the year:
    words: [day of year, day of the year, doy, julian day, yday]
  hour:
    words: [hour, time of day, zeitgeber time]
  dose:
    words: [dose, dosage, agonist, antagonist, drug, herbicide, insecticide, fungicide, pesticide,
            toxicant, exposure, irradiation, dilution, inhibitor]
    units: [Gy, mg/kg, g/ha]
  concentration:
    words: [concentration, conc, concn, molarity, substrate, ligand, inhibitor, titre, titer,
            analyte, plasma, serum]
    symbols: [C, Cp, Ce, "[*]"]
    units: [M, mM, μM, uM, nM, pM, ppm, ppb, "*/L", "*/l", "*/mL", "*/ml", "*/dL", "*/dl"]
  nutrient:
    words: [fertilizer, fertiliser, nitrogen, phosphorus, phosphate, potassium, nutrient, manure,
            irrigation, supplement, intake]
    units: [kg/ha, lb/acre]
  temperature:
    words: [temperature, temp, kelvin, celsius]
    symbols: [T]
    units: [K, °K, Kelvin, kelvin, C, °C, oC, degC, deg C, "*Celsius", "*celsius", F, °F, degF,
            deg F, "*Fahrenheit", "*fahrenheit"]
  absolute temperature:
    words: [temperature, temp, kelvin]
    symbols: [T]
    units: [K, °K, Kelvin, kelvin]
  Celsius temperature:
    words: [temperature, temp, celsius]
    symbols: [T]
    units: [C, °C, oC, degC, deg C, "*Celsius", "*celsius"]
  pressure:
    words: [pressure, press]
    symbols: [P]
    units: [Pa, hPa, kPa, mbar, bar, atm, mmHg, Torr, torr, psi]
  pH:
    words: [pH, ph]
  wavelength:
    words: [wavelength, lambda, λ]
    units: [nm, Å]
  spectral position:
    words: [wavenumber, wave number, raman shift, chemical shift, binding energy, photon energy,
            channel, 2theta, two theta, 2θ, m/z, mz, retention time, detuning]
    units: [cm-1, cm^-1, 1/cm, keV]
  frequency:
    words: [frequency, freq, omega, ω]
    units: [Hz, kHz, MHz, GHz, THz, rad/s]
  angle:
    words: [angle, theta, θ, azimuth, orientation, direction, degree]
    units: [deg, °, rad]
  energy:
    words: [energy, enthalpy]
    units: [eV, meV, MeV, GeV, J, kJ, kJ/mol, kcal/mol, hartree]
  signal:
    words: [intensity, signal, absorbance, absorption, transmittance, transmission, reflectance,
            fluorescence, luminescence, emission, count, cps, flux, radiance, brightness, amplitude,
            optical density, od, rfu, rlu, abs]
    symbols: [A600, A280, A260]
    units: [a.u., AU]
  radiance:
    words: [radiance, flux, brightness]
  distance:
    words: [distance, position, depth, height, altitude, elevation, radius, separation, thickness,
            displacement, lag]
    units: [μm, um, mm, cm, m, km, ft]
  size:
    words: [size, length, width, height, diameter, dbh, girth, circumference, radius, area, volume,
            weight, wt, mass, biomass, body, dry matter, dry weight, optical density, od]
    units: [mm, cm, m, mg, g, kg, lb, m2, km2, ha, m3, mL]
  area:
    words: [area]
    units: [m2, km2, ha]
  population:
    words: [population, pop, abundance, density, cell, cfu, colony, count, individual, case,
            bacteria, adopter, spawner, recruit, prey]
    symbols: ["N"]
  species:
    words: [species, richness, taxa]
  rank:
    words: [rank]
  rate:
    words: [rate, velocity, activity, turnover, rate constant, kobs, kcat]
    symbols: [v, v0, V0, k]
    units: ["*/s", "*/min", "*/h", "*/d", "*/day", "s-1", "min-1", "h-1"]
  growth rate:
    words: [growth rate, specific growth, development rate, developmental rate, performance]
    symbols: [mu, μ]
  proportion:
    words: [proportion, fraction, probability, percent, percentage, pct, prevalence, survival,
            surviving, viability, mortality, dead, germination, germinated, conversion, accuracy,
            correct, released, remaining, inhibition]
    units: ["%"]
  hazard:
    words: [hazard, death rate, mortality rate, failure rate, force of mortality]
  yield:
    words: [yield, harvest, production, output, gain]
    units: [t/ha, bu/acre]
  binding:
    words: [bound, binding, occupancy, anisotropy]
  loading:
    words: [adsorbed, sorbed, adsorption, sorption, uptake, loading, coverage]
    symbols: [qe, qt]
    units: [mg/g, mmol/g, mol/kg, cm3/g]
  humidity:
    words: [humidity, rh, water activity, aw, relative pressure]
    symbols: [P/P0, p/p0]
  moisture:
    words: [moisture, water content, moisture ratio]
    symbols: [MR]
  suction:
    words: [suction, matric potential, matric head, water potential, pressure head]
  light:
    words: [light, irradiance, par, ppfd, illuminance]
  photosynthesis:
    words: [photosynthesis, assimilation, gpp, nee, etr]
  shear rate:
    words: [shear rate, strain rate, gamma dot]
  stress:
    words: [stress, shear stress, strength, hardness, load, force]
    symbols: [tau, τ, sigma, σ]
    units: [Pa, kPa, MPa, GPa, N, kN]
  strain:
    words: [strain, elongation, extension, deformation, compliance]
  stretch:
    words: [stretch]
  modulus:
    words: [modulus, stiffness]
    symbols: ["G'", "G''", 'G"']
    units: [Pa, kPa, MPa, GPa]
  viscosity:
    words: [viscosity]
    units: [Pa.s, Pa s, Pa·s, mPa.s, mPa s, mPa·s, cP, cSt]
  cycles:
    words: [cycle, life, lifetime]
  voltage:
    words: [voltage, volt, potential, overpotential, bias]
    symbols: [V]
    units: [V, mV, kV]
  current:
    words: [current, current density]
    symbols: [I]
    units: [A, mA, μA, uA, nA, pA]
  resistance:
    words: [resistance, resistivity, impedance]
    units: [Ω, kΩ, ohm, Ohm, kohm]
  response function:
    words: [gain, transfer function, magnitude, amplitude]
  permittivity:
    words: [permittivity, dielectric, susceptibility]
  refractive index:
    words: [refractive index, index of refraction]
  heat capacity:
    words: [heat capacity, specific heat]
    symbols: [Cp, Cv]
    units: ["J/*K", "J/K*", "J/(*K)"]
  magnetic field:
    words: [magnetic field, field]
    units: [T, mT, Oe, kOe]
  magnetisation:
    words: [magnetisation, magnetization, moment]
  stage:
    words: [stage, water level, gauge height, head]
  discharge:
    words: [discharge, flow, runoff, flow rate]
    units: [m3/s, cfs]
  speed:
    words: [speed, velocity]
    units: [m/s, km/s, km/h, mph]
  redshift:
    words: [redshift]
    symbols: [z]
  expansion rate:
    words: [hubble]
    symbols: [H, H(z)]
    units: [km/s/Mpc]
  practice:
    words: [trial, practice, repetition, session, epoch, token, sample size]
  stimulus:
    words: [stimulus, contrast, coherence, luminance]
  factor of production:
    words: [labour, labor, capital, employment, worker]
  semivariance:
    words: [semivariance, variogram]
  infiltration:
    words: [infiltration, infiltrated]
  aftershocks:
    words: [aftershock]
  membrane potential:
    words: [membrane potential, membrane voltage, holding potential, test potential]
    symbols: [Vm]
  conductance:
    words: [conductance, open probability]
    units: [nS, pS]
  survival:
    words: [survival, surviving, reliability]
  maturity:
    words: [maturity, tenor]
  lactation:
    words: [milk, lactation]

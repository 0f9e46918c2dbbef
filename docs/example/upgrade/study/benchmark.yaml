# The 30 data sets that the gate may run. docs/upgrade-example.md says how they were drawn.
defaults:
  - override /tasks: wide

only: [amazon_employee_access, anneal, auto_mpg, balance-scale, bank-marketing, breast-w, car,
  census, concrete_compressive_strength, connect-4, credit-g, credit_scoring, electricity,
  flight_delay, grid_stability, healthcare_insurance_expenses, house_16H, kc2, mushroom, pc1, pc3,
  pendigits, pol, power_plant, quake, skillcraft, space_ga, splice, wine-quality-white,
  yacht_hydrodynamics]
subsample: true
setups: [flaml_old, flaml_new]
repeats: 2
budget: {seconds: 2}

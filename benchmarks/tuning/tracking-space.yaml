# Batch size and update rate stay fixed, so that all configurations cost about the same.
name: tracking
hyperparameters:
  - {name: lr, type: uniform_float, lower: 0.0007, upper: 0.01, log: true}
  - {name: start_e, type: uniform_float, lower: 0.1, upper: 1.0}
  - {name: end_e, type: uniform_float, lower: 0.01, upper: 0.4, log: true}
  - {name: exploration, type: categorical, choices: [joint, per-dimension]}
  - {name: width, type: uniform_int, lower: 48, upper: 144}
  - {name: target_update_freq, type: uniform_int, lower: 10, upper: 100, log: true}
  - {name: tau, type: uniform_float, lower: 0.1, upper: 1.0}
conditions: []
forbiddens: []

hyperparameters:
  - {name: lr, type: uniform_float, lower: 0.0005, upper: 0.01, log: true}
  - {name: end_e, type: uniform_float, lower: 0.05, upper: 0.4}
  - {name: reward_shift, type: uniform_float, lower: -0.5, upper: 0.0}
conditions: []
forbiddens: []

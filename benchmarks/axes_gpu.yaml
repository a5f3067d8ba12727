# Axis sums of 2^28 floats, for axes.py.
defaults: {kind: grid, type: f32, samples: 15, strategy: auto}
problems:
  - {name: matrix, dims: [[16384, 16384], [4, 2^26], [2^26, 4]], keep: [[0], [1]], values: uniform}
  - {name: cube, dims: [512, 1024, 512], keep: [0, 2], values: uniform}
  - {name: cos_plus_sin, function: cos_plus_sin, dims: [16384, 16384], keep: [0]}

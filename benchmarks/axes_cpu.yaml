# Axis sums of 2^24 floats, for axes.py.
defaults: {kind: grid, type: f32, samples: 15, strategy: auto}
problems:
  - {name: matrix, dims: [[4096, 4096], [4, 2^22], [2^22, 4]], keep: [[0], [1]], values: uniform}
  - {name: cube, dims: [256, 256, 256], keep: [0, 2], values: uniform}
  - {name: sum, kind: reduce, size: 2^24, values: uniform}

# What Exact costs beside Auto on values of many magnitudes, on values that cancel, and on a grid.
defaults: {type: [f32, f64], samples: 5, strategy: [auto, exact]}
problems:
  - {name: scatter, kind: scatter, size: 2^24, bins: [256, 2^20], indices: uniform, values: [normal, wide, cancelling]}
  - {name: row-sums, kind: grid, dims: [4096, 4096], keep: [0], values: normal}

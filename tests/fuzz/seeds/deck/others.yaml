problems:
  - {kind: sort, type: [u32, f64], size: 1e3, values: [few, zipf], segments: mixed, payload: true}
  - {kind: sort, size: 9, values: permutation, segments: [4, {list: [0, 2, 9]}]}
  - {kind: grid, dims: [4, 5], keep: [[], [1]], function: four_products}
  - {kind: reduce, op: max, strategy: all, seed: 7, tolerance: 1e-3}

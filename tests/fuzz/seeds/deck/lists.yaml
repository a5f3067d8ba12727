kind: scatter
bins: 3
out_of_range: drop
indices: {list: [1, 0, 4], base: 1}
values: {list: [[1, .nan], [2e3, -.inf], [5, 6]]}
output: "{case}.npy"

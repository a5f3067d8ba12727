# More than one output from a grid, with no temporary of the grid's size.
defaults: {kind: grid, strategy: all}
problems:
  # Four outputs from one evaluation at (j, k), each summed over k.
  - {name: four-outputs, function: four_products, dims: [300, 500], keep: [0]}
  # A 3D grid that keeps two of its axes: A(i, j) += f(i, j, k).
  - {name: keep-two-axes, function: index_sum, dims: [40, 50, 300], keep: [0, 1]}
  # a(i, j) = j on 16 x 16, summed in the scratch of one team. The answer is 1920.
  - {name: one-team, function: last_index, type: i32, dims: [16, 16], keep: [], team_size: 256, strategy: team_scratch}

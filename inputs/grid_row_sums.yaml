# A(i) += cos(theta(i)) + sin(phi(j)), with theta from 0 to pi and phi from pi to 2 pi. Every point of a row adds
# to the same A(i), so a plain += races. `racy` shows what that loses, beside the cures.
defaults:
  kind: grid
  function: cos_plus_sin
  keep: [0]
  strategy: [racy, atomic, scatter_view, team_scratch, team_reduce, exact, auto]
problems:
  - {name: row-sums, dims: [100, 100]}
  # Two cores take whole rows of the grid above and never meet. Here they share the one row.
  - {name: one-long-row, dims: [1, 2^22], samples: 3}

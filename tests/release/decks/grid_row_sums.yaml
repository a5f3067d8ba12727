# A(i) += cos(theta(i)) + sin(phi(j)), with theta from 0 to pi and phi from pi to 2 pi. Every point of a row adds
# to the same A(i), so a plain += races. `racy` shows what that loses, beside the cures.
defaults:
  kind: grid
  function: cos_plus_sin
  keep: [0]
  strategy: [racy, atomic, scatter_view, team_scratch, team_reduce, exact, auto]
problems:
  - {name: row-sums, dims: [100, 100]}
  # One core may finish the grid above before another starts. Here two are sure to meet.
  - {name: long-rows, dims: [4, 2^19], samples: 3}

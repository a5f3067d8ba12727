defaults: {kind: scatter, type: f32, size: 2^12, workspace: 64MiB}
problems:
  - &a {name: hot, bins: [64, size], indices: {pattern: zipf, exponent: 1.2}, values: wide}
  - {<<: *a, bins: 128, indices: [sorted, horizontal], values: index, components: 2}
  - indices: {pattern: particles, cells: 9, distribution: clustered, order: sorted}
    fused: true
  - {indices: {pattern: mesh, order: shuffled}, values: cancelling, type: i64}

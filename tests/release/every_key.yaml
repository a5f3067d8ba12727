# The keys, patterns, functions and file options of release 1.0, whose driver wrote every_key.json from this deck. It
# leaves out the strategies that race or need Kokkos Kernels; test_files.py uses the two keys for outputs.
defaults: {samples: 3, seed: 7}
problems:
  - {name: values, kind: reduce, size: 1_000, values: [normal, uniform, wide, cancelling, ones, iota], strategy: exact}
  - {name: types, kind: reduce, size: 1e3, type: [f32, f64, i32, i64], op: max, team_size: 2, tolerance: 0.001}
  - name: reduce
    kind: reduce
    values: {list: [3, 1, 2]}
    strategy: [parallel_reduce, team_tree, team_atomic, atomic, serial]
  - name: scatter
    kind: scatter
    size: 2^10
    bins: size
    values: index
    index_type: i64
    op: min
    workspace: 64MiB
    strategy: [auto, cached, private_bins, owner, atomic, serial, scatter_view, team_scratch, sorted, sorted_exact]
  - {name: indices, kind: scatter, size: 2^12, bins: 64, indices: [uniform, sorted, vertical, horizontal], strategy: exact}
  - {name: zipf, kind: scatter, size: 500, bins: 9, indices: {pattern: zipf, exponent: 2}, components: 3, strategy: exact}
  - {name: mesh, kind: scatter, indices: {pattern: mesh, cells: 3, order: [ordered, shuffled]}, strategy: exact}
  - name: particles
    kind: scatter
    size: 800
    indices: {pattern: particles, cells: 4, distribution: clustered, order: sorted}
    fused: [false, true]
  - {name: dropped, kind: scatter, bins: 2, indices: {list: [0, 5, 1]}, out_of_range: drop, strategy: exact}
  - name: text
    kind: scatter
    indices: {file: forces.csv, column: node, base: 1, skip: 1, delimiter: semicolon}
    values: {file: forces.csv, column: [1, 2], skip: 1, decimal: comma}
    strategy: exact
  - {name: matrix, kind: scatter, indices: {file: small.mtx, column: row}, values: {file: small.mtx, column: value}}
  - {name: spatter, kind: scatter, indices: {file: decks/stencils.json, entry: 1, count: 9}, strategy: exact}
  - {name: functions, kind: grid, dims: [5, 9], function: [cos_plus_sin, four_products, one, index_sum, last_index]}
  - name: grid
    kind: grid
    dims: [3, 4, 5]
    keep: [0, 2]
    strategy: [team_reduce, exact, atomic, scatter_view, team_scratch]
  - {name: keys, kind: sort, type: u32, size: 300, values: [sorted, reversed, permutation, few, zipf]}
  - {name: sort, kind: sort, type: u64, size: 300, segments: 32, strategy: [partition, bitonic, odd_even, kokkos]}
  - {name: payload, kind: sort, size: 300, segments: {list: [0, 9, 200]}, payload: true}

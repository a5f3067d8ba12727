# The other calls on rows, around one graph: its messages are gathered, summed in CSR order, and both at once with no
# temporary, which is a sparse matrix times a dense one. On a GPU, add --set size=16e6 --set bins=600000.
defaults: {type: f32, size: 1e6, bins: 37_500, indices: graph, components: 64}
problems:
  - {name: gather, kind: gather}
  - {name: segments, kind: segment, segments: [even, lopsided], strategy: all}
  - {name: fused, kind: scatter, sources: uniform, weights: uniform, strategy: [serial, atomic, auto, exact, sorted]}

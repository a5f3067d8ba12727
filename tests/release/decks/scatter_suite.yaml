# The thirteen cases behind docs/performance.md: from one bin to a bin for each update, with indices that are
# uniform, skewed or sorted. On a GPU, add --set size=2^26.
defaults:
  kind: scatter
  type: f32
  size: 2^24
  values: normal
  strategy: [serial, atomic, scatter_view, auto, exact]
problems:
  - {name: one-bin, bins: 1}
  - {name: suite, bins: [256, 8192, 2^20, size], indices: [uniform, zipf, sorted]}

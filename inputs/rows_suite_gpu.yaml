# The scatters of rows_suite.yaml at sizes for a GPU. `tally check` gives the memory that each needs.
defaults:
  kind: scatter
  type: f32
  values: normal
  strategy: [atomic, auto, exact, sorted, sorted_exact]
problems:
  - {name: k-means, indices: uniform, size: 4_000_000, bins: 1_024, components: 64}
  - {name: small-graph, indices: graph, size: 1_166_243, bins: 169_343, components: 128}
  - {name: graph-narrow, indices: graph, size: 16_000_000, bins: 600_000, components: 16}
  - {name: graph-wide, indices: graph, size: 16_000_000, bins: 600_000, components: 100}
  - {name: graph-sorted, indices: sorted, size: 16_000_000, bins: 600_000, components: 64}
  - {name: pooling, indices: sorted, size: 2_000_000, bins: 512, components: 256}
  - {name: embedding-large, indices: zipf, size: 65_536, bins: 128_256, components: 4096}
  - {name: embedding-small, indices: zipf, size: 16_384, bins: 50_257, components: 768}
  - {name: recommender, indices: zipf, size: 4_000_000, bins: 10_000_000, components: 64}
  - {name: experts, indices: experts, size: 131_072, bins: 16_384, components: 4096}
  - {name: potential, indices: sorted, size: 400_000, bins: 8_000, components: 1152}

# Eleven scatters of whole rows, as machine learning and graph codes make them, at sizes for a CPU. They are those of
# rows_suite_gpu.yaml with a sixteenth of the rows, and a sixteenth of the bins where these pass 10,000.
defaults:
  kind: scatter
  type: f32
  values: normal
  strategy: [serial, atomic, auto, exact, sorted]
problems:
  - {name: k-means, indices: uniform, size: 250_000, bins: 1_024, components: 64}
  - {name: small-graph, indices: graph, size: 72_890, bins: 10_583, components: 128}
  - {name: graph-narrow, indices: graph, size: 1_000_000, bins: 37_500, components: 16}
  - {name: graph-wide, indices: graph, size: 1_000_000, bins: 37_500, components: 100}
  - {name: graph-sorted, indices: sorted, size: 1_000_000, bins: 37_500, components: 64}
  - {name: pooling, indices: sorted, size: 125_000, bins: 512, components: 256}
  - {name: embedding-large, indices: zipf, size: 4_096, bins: 8_016, components: 4096}
  - {name: embedding-small, indices: zipf, size: 1_024, bins: 3_141, components: 768}
  - {name: recommender, indices: zipf, size: 250_000, bins: 625_000, components: 64}
  - {name: experts, indices: experts, size: 8_192, bins: 1_024, components: 4096}
  - {name: potential, indices: sorted, size: 25_000, bins: 8_000, components: 1152}

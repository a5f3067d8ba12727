# Replays a Spatter pattern file as a scatter-add. Entry e stands for the indices pattern[j] + delta * i. For a
# trace of your own, add --set indices.file=PATH and --set indices.entry=N.
name: spatter
kind: scatter
type: f32
indices: {file: stencils.json, entry: [0, 1]}
samples: 5
strategy: all

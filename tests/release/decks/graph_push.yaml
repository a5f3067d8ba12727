# One push step of PageRank: each edge adds a share of its source's rank to its target. In-degrees are
# heavy-tailed, so a few of the million vertices take much of the traffic. For a graph of your own, use
#   indices: {file: edges.txt, column: 1}
name: graph-push
kind: scatter
type: f32
size: 2^24
bins: 2^20
indices: {pattern: zipf, exponent: 0.9}
values: uniform
samples: 5
strategy: all

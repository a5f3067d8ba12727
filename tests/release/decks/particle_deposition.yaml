# Cloud-in-cell deposition: two million particles each share their charge among the eight nodes of a cell.
# Clustering makes hot nodes, and sorting by cell makes neighbours collide. With `fused`, the shares are
# computed on the fly, and no index or value array exists.
name: deposition
kind: scatter
type: f32
size: 2^24
indices: {pattern: particles, cells: 64, distribution: [uniform, clustered], order: [random, sorted]}
values: uniform
fused: [false, true]
samples: 5
strategy: all

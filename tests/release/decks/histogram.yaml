# A weighted histogram: events with positive weights fall into a thousand bins, some far more often than others.
name: weighted-histogram
kind: scatter
type: f32
size: 2^24
bins: 1000
indices: {pattern: zipf, exponent: 0.5}
values: uniform
samples: 5
strategy: all

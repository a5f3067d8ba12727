# The sweep on which `auto`'s rules for scalars were fitted. It takes hours and, for 2^29 bins, tens of GiB;
# benchmarks/scalars.py times the same cases in a minute on a GPU. For a part of it, use --set size=... --set bins=...
kind: scatter
type: [f32, f64]
size: [1000, 10000, 100000, 1000000, 10000000, 100000000]
bins: [1, 100, 30011, 70001, 1000000, 5000000, 40000003, 2^29]
indices: [uniform, zipf, sorted, strided, drifting]
values: normal
strategy: [atomic, scatter_view, partition, auto, exact]

# Floating-point atomics add in whatever order the threads arrive, so `atomic` gives different bits from sample
# to sample. `exact` gives one checksum, on any backend and with any number of threads or ranks.
defaults: {size: 2^22, type: [f32, f64], strategy: [atomic, auto, exact]}
problems:
  - {name: scatter, kind: scatter, bins: 1000, indices: zipf}
  - {name: reduce, kind: reduce}

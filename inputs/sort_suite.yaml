# Every sort strategy on whole arrays, on unusual keys, with a payload, stably and in segments.
defaults: {kind: sort, size: 2^22, strategy: all, samples: 5}
problems:
  - name: types
    type: [f32, f64, i32, i64, u32, u64]
    values: uniform
  - name: patterns
    type: f64
    values: [normal, wide, sorted, reversed, ones, few, zipf]
    strategy: [auto, kokkos]
  - name: payload
    type: [u32, f64]
    values: uniform
    payload: true
  - name: stable
    type: [f16, f32, i64]
    values: few
    payload: true
    stable: true
    descending: [false, true]
    strategy: auto
  - name: segments
    type: f64
    values: normal
    segments: [3, 32, 1000, mixed, 2^20]
    strategy: [auto, bitonic]

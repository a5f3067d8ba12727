problems:
  - {kind: scatter, type: [c64, c128], op: mean, indices: {list: [0, 2]}, values: {list: [1+2j, 3]}}
  - {kind: scatter, type: u8, output_type: i32, per_element: true, indices: {list: [[0, 1], [1, 1]]}, values: wide}
  - {kind: segment, type: [f16, bf16], op: argmax, size: 9, segments: 4, components: 2, sources: zipf, weights: factors}
  - {kind: gather, type: i16, bins: 3, size: 5, values: cancelling}

# Does the layout of the indices matter? A 64 x 32768 index array goes into 32768 bins, each update adding its
# own index, so bin b ends at 64 b either way. With `vertical`, neighbouring updates go to neighbouring bins;
# with `horizontal`, 64 in a row go to the same one. docs/performance.md has the answer.
name: layout
kind: scatter
type: f32
size: 2^21
bins: 32768
indices: [vertical, horizontal]
values: index
samples: 50
strategy: all

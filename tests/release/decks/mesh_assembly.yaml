# Finite-element assembly: each hexahedron of a 128^3 mesh adds a 3-component force to each of its eight nodes.
# The indices stay the same from step to step, so this is where a plan can pay off. Shuffling the elements
# shows what a bad numbering costs.
name: mesh-assembly
kind: scatter
type: f32
components: 3
indices: {pattern: mesh, cells: 128, order: [ordered, shuffled]}
samples: 5
strategy: all

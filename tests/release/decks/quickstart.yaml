# Four million updates, out[index[i]] += value[i], under every safe strategy: first crowded into 256 bins,
# then spread over a million with a few hot ones. Each result is verified before it is timed.
defaults: {kind: scatter, type: f32, size: 2^22, samples: 5, strategy: all}
problems:
  - {name: histogram, bins: 256, indices: uniform}
  - {name: hot-bins, bins: 2^20, indices: zipf}

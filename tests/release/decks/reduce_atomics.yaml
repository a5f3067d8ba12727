# Is it faster to add into team scratch first, and then once into global memory for each team? This sums 0 to
# 32,767 in f32, in teams of 1024 or the most that the backend allows. The true sum is 536,854,528; the totals
# pass 2^24 on the way, so the error column also shows what each order of addition rounds away.
name: reduce-atomics
kind: reduce
type: f32
size: 32768
values: iota
team_size: 1024
samples: 100
strategy: all

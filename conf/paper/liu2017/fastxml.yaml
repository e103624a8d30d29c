trees: 50 # 4.6
cost: 1.0 # 4.6: C_delta; C_r has no effect, since each separator is fitted once

search:
  cost: null
  leaf_labels: { low: 10, high: 200, log: true }

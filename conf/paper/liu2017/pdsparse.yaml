cost: 1.0 # 4.6: C

l1: 0.1 # The paper is silent. Tuning starts from the default of the program that it ran.

search:
  cost: null

filters: 32 # 4.6

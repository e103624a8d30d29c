defaults:
  - /paper/gupta2019/exmlds1@_here_

# The paper gives no weights, and says only that it raises mu_labels when labels are missing. These
# are ours, chosen on validation for its experiment with missing labels, the only one with ExMLDS3.
mu_labels: 10.0
mu_documents: 1.0
mu_between: 300.0

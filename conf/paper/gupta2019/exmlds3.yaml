defaults:
  - /paper/gupta2019/exmlds1@_here_

# The paper gives no weights, and says only that it raises mu_labels when labels are missing. These
# are ours. They are the defaults of model/exmlds3.yaml, with mu_labels raised.
mu_labels: 10.0
mu_documents: 1.0
mu_between: 300.0

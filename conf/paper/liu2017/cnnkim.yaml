# The paper gives CNN-Kim no values of its own, and derives XML-CNN from it (4.4). So it has those of
# XML-CNN, apart from the three things that the ablation changes.
defaults:
  - /paper/liu2017/xmlcnn@_here_

loss: softmax # 2.4
hidden: null # 2.4
chunks: 1 # 2.4

search:
  chunks: null

# CNN-Kim (Kim, 2014) is XML-CNN with one maximum over the document, no hidden layer, and a softmax.
# xmlcnn.yaml explains the settings.
defaults:
  - xmlcnn

_target_: xmtc.deep.CNNKim
ablations: [v1, v2, v3] # the values of ablation= that turn it into XML-CNN step by step

chunks: 1
opening: null
hidden: null
loss: softmax

# These suit a softmax without a hidden layer.
sharpness: 16.0
pooled_dropout: 0.0

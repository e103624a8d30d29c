metric: euclidean # "Regression and Prediction algorithm are exactly same to the SLEEC"

shift: 1.0 # The paper gives no shift for the SVD. This is ours.

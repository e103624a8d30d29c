# @package _global_
# These are the settings of Gupta et al. (2019). The folder gupta2019 has those of each method for
# which the paper states any. Every value that is not there is ours, and is the model's default.

# The methods train on the whole training set, and nothing is tuned. SLEEC and ExMLDS1 to ExMLDS3
# have SLEEC's published settings for the dataset, if tuned/clusters has any, and otherwise ours.
val_fraction: 0

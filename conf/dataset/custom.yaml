about: Your own files, given as dataset.train=FILE and dataset.test=FILE
folder: .
skip_untagged: true

about: Your own files, by dataset.train=FILE and dataset.test=FILE
folder: .
skip_untagged: true

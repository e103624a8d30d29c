about: Docstrings of the installed packages, by module and by the functions called
terms: Those of the packages; nothing is downloaded or passed on.
builder: xmtc.data.pydocs.build
train: train.jsonl
test: test.jsonl
tidy_labels: false # The class Tensor() and the function tensor() are different labels.

about: Titles of Cooking Stack Exchange questions by tag
terms: CC BY-SA 3.0. Tagged by the users of Cooking Stack Exchange.
train: cooking.stackexchange.tar.gz/cooking.stackexchange.txt
test_last: 3000 # The last 3,000 questions are the test set, as in fastText's tutorial.
published: { train: 12404, test: 3000, labels: 736 }
downloads:
  - file: cooking.stackexchange.tar.gz
    url: https://dl.fbaipublicfiles.com/fasttext/data/cooking.stackexchange.tar.gz
    sha256: 49f2fc08801e2915c813f7d9f1f4f526a4a296efd54531c05d98459e5a331ca6

about: EURLex-4K; features only, for other documents than eurlex has
terms: Not checked; see the Extreme Classification Repository before passing it on.
published: { train: 15539, test: 3809, features: 5000, labels: 3993 }
forms:
  plain:
    train: eurlex_train.txt
    test: eurlex_test.txt
    downloads:
      - file: eurlex_train.txt
        url: https://raw.githubusercontent.com/tomtung/omikuji/b860dc1d3363da757ddbd48ec663435849475247/examples/eurlex_train.txt
      - file: eurlex_test.txt
        url: https://raw.githubusercontent.com/tomtung/omikuji/b860dc1d3363da757ddbd48ec663435849475247/examples/eurlex_test.txt
  repository: # the Extreme Classification Repository's files, from napkinXC's copy
    train: Eurlex.zip/eurlex_train.txt
    test: Eurlex.zip/eurlex_test.txt
    downloads:
      - file: Eurlex.zip
        url: https://drive.usercontent.google.com/download?id=1xWW1UykQBTD2IorVn7V8XubJatQDScol&export=download&confirm=t

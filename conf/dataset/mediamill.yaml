about: Video shots by concept; features only
terms: Not checked; see the Extreme Classification Repository before passing it on.
published: { train: 30993, test: 12914, features: 120, labels: 101 }
forms:
  repository: # the Extreme Classification Repository's files, with ten splits (dataset.split)
    train: Mediamill.zip/Mediamill/Mediamill_data.txt
    train_rows: Mediamill.zip/Mediamill/mediamill_trSplit.txt
    test_rows: Mediamill.zip/Mediamill/mediamill_tstSplit.txt
    downloads:
      - file: Mediamill.zip
        url: https://drive.usercontent.google.com/download?id=0B3lPMIHmG6vGY3B4TXRmZnZBTkk&export=download&confirm=t&resourcekey=0-Hv7nA6NTsIJshWk2gJwTYw
        sha256: 5fee2e460f3a684cd0c0cf115ff0629d80fdacd0581f950972d21a1caa8d05f3

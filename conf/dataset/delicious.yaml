about: Web pages by del.icio.us tag; features only
terms: None stated. Tsoumakas, Katakis and Vlahavas (2008); tagged by users.
published: { train: 12920, test: 3185, features: 500, labels: 983 }
forms:
  repository: # the Extreme Classification Repository's files, with ten splits (dataset.split)
    train: Delicious.zip/Delicious/Delicious_data.txt
    train_rows: Delicious.zip/Delicious/delicious_trSplit.txt
    test_rows: Delicious.zip/Delicious/delicious_tstSplit.txt
    downloads:
      - file: Delicious.zip
        url: https://drive.usercontent.google.com/download?id=0B3lPMIHmG6vGdG1jZ19VS2NWRVU&export=download&confirm=t&resourcekey=0-viF3jLCBFuBSDjdlKL_32g
        sha256: 9a4e79e9bd1835225e59eef09ba0ee29c5430f785045a9245943511836542806
  mulan:
    variant: Mulan's split, which is not one of the Extreme Classification Repository's ten
    train: delicious-train.arff
    test: delicious-test.arff
    label_xml: delicious.xml

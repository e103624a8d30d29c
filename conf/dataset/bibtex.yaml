about: BibSonomy entries by tag; features only
terms: None stated. Katakis, Tsoumakas and Vlahavas (2008); tagged by users.
published: { train: 4880, test: 2515, features: 1836, labels: 159 }
forms:
  repository: # the Extreme Classification Repository's files, with ten splits (dataset.split)
    train: Bibtex.zip/Bibtex/Bibtex_data.txt
    train_rows: Bibtex.zip/Bibtex/bibtex_trSplit.txt
    test_rows: Bibtex.zip/Bibtex/bibtex_tstSplit.txt
    downloads:
      - file: Bibtex.zip
        url: https://drive.usercontent.google.com/download?id=0B3lPMIHmG6vGcy1xM2pJZ09MMGM&export=download&confirm=t&resourcekey=0-UzogKsb6v7pz2Vf_1uooFA
        # This is the checksum of a copy of the file, not of a download from this address.
        sha256: 403d0e82fca1cbb3259cc00c553bebc807ed053967b2d9e8582a511bc3ae5757
  mulan:
    variant: Mulan's split, which is not one of the Extreme Classification Repository's ten
    train: bibtex-train.arff
    test: bibtex-test.arff
    label_xml: bibtex.xml

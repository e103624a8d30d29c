about: Web pages by del.icio.us tag; features only
terms: Not checked; see the Extreme Classification Repository before passing it on.
published: { train: 196606, test: 100095, features: 782585, labels: 205443 }
train: DeliciousLarge.zip/deliciousLarge_train.txt
test: DeliciousLarge.zip/deliciousLarge_test.txt
downloads:
  - file: DeliciousLarge.zip # napkinXC's copy of the Extreme Classification Repository's file
    url: https://drive.usercontent.google.com/download?id=18Tb595TuGyFW--nEYGfduwS5WvSbX-sX&export=download&confirm=t

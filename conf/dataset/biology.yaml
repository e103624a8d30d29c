about: Biology Stack Exchange questions by tag
terms: CC BY-SA 3.0. Tagged by the users of Biology Stack Exchange.
origin: >-
  It is part of the data of Kaggle's contest "Transfer Learning on Stack Exchange Tags", which only
  a user who is signed in can download.
train: biology.csv.zip
published: { labels: 678 }

"""Train and score: `python run.py -m model=xmlcnn,cnnkim dataset=rcv1,eurlex`."""

import sys

from xmtc.cli import main

if __name__ == "__main__":
    main(["run", *sys.argv[1:]])

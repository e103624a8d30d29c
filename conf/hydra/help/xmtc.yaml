defaults:
  - default

template: |
  Train and score models. Give settings as KEY=VALUE; with -m, KEY=A,B runs a grid.

    xmtc run -m model=xmlcnn,cnnkim dataset=rcv1,eurlex

  --dry-run lists the jobs that are to do, done and impossible, and runs none.

  == Choices ==
  $APP_CONFIG_GROUPS
  == Settings ==
  $CONFIG
  --hydra-help shows Hydra's own flags.

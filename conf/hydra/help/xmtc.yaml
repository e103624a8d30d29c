defaults:
  - default

template: |
  Train and score models. Give settings as KEY=VALUE. With -m, KEY=A,B runs a job for each value,
  and several such keys run every combination:

    xmtc run -m model=xmlcnn,cnnkim dataset=rcv1,eurlex

  --dry-run runs nothing. It lists the jobs, and says which are to do, done or impossible.

  == Choices ==
  Choose one of each group as GROUP=NAME.

  $APP_CONFIG_GROUPS
  == Settings ==
  These are the current values. The comments in conf/config.yaml and conf/model explain each key.
  After an installation, that folder lies in the xmtc package.

  $CONFIG
  --hydra-help shows Hydra's own flags.

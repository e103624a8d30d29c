# Each entry of this list overrides those before it, and the command line overrides them all.
defaults:
  - _self_
  - embeddings: corpus
  - model: xmlcnn
  - dataset: pydocs
  - ablation: none
  - optional tuned: ${model}_${dataset} # settings for one model on one dataset
  - experiment: null
  - override hydra/job_logging: none
  - override hydra/help: xmtc

seed: 0 # of the model; it never moves a document
threads: null # all the cores that this process may use
memory_gb: null # that a network must fit in, in GiB; null: what this process may use
val_fraction: 0.25 # of the training set; 0 trains on all of it and keeps the last weights
refit: false # after choosing on validation, train again on training and validation together
calibrate: false # turn scores into probabilities, by what validation shows
features: tfidf # for a CPU method: tfidf (or a dataset's own), a pretrained encoder's, or both
label_fraction: 1 # the share of the labels to keep, with the documents that have any
missing_labels: 0 # the share of the training set's (document, label) pairs to hide
cooccurrence: train # of labels, for models that use it; or outside knowledge: complete, or a file
force: false # run a finished job again

examples: 20 # test documents whose text and labels are kept for the report and W&B

out: outputs
export: null # a further folder for the finished model
data_dir: ${oc.env:XMTC_DATA,null} # null: the user's data folder
cache_dir: ${oc.env:XMTC_CACHE,null} # null: the user's cache folder

# A model's config adds _target_, its class, and the keywords of that class.
model:
  name: ${hydra:runtime.choices.model}
  uses: [] # which of trainer, embeddings, encoder and cooccurrence it reads
  ablations: [] # those that it accepts, besides none
  search: {} # for tuning, by setting: a list of choices, or { low, high, log }

tune:
  trials: 0 # of model.search, on validation; the first is the model as it is configured

# For features=encoder or both, and for the models that use one.
encoder:
  name: sentence-transformers/all-MiniLM-L6-v2 # on the Hugging Face hub, or a folder
  max_tokens: 128 # word pieces of each text
  prefix: "" # goes before each text; E5's models want "query: "

ablation:
  name: ${hydra:runtime.choices.ablation}
  settings: {} # replace the model's

embeddings:
  name: ${hydra:runtime.choices.embeddings}

# A dataset's config fills in what it needs. Paths may lead into an archive: a.zip/b/train.txt.
dataset:
  name: ${hydra:runtime.choices.dataset}
  about: null
  terms: null
  folder: null # what paths start from; null: <data_dir>/<name>
  builder: null # or a function that makes that folder, given cache_dir
  train: null
  val: null # null: taken out of train, by val_fraction
  test: null # null: taken out of train, by test_rows, test_last or test_fraction
  train_labels: null # files of labels, a row for each document
  val_labels: null
  test_labels: null
  train_rows: null # files of row numbers from 1, a column for each split
  test_rows: null
  test_last: null
  test_fraction: 0.2
  split: 1 # the column of those files, and the seed of every random split
  skip_untagged: false # leave records without labels out of training and validation
  format: auto # or csv xlsx parquet json jsonl libmultilabel fasttext annif text sparse arff npz
  encoding: null # of text files, such as cp1251; null: detected
  sheet: null # of a workbook
  id_field: null # a table's columns; by default those with the usual names
  text_fields: []
  label_fields: []
  label_separator: auto # in a cell: comma, semicolon, bar, space, none, or flags for 0/1 columns
  label_xml: null # Mulan's list of the labels in an ARFF file; by default the one beside it
  label_names: null # a table of label and name, or for numbered labels one name a line
  index_base: null # whether feature indices start at 0 or 1; null: by what the files hold
  downloads: [] # each with file, url and perhaps sha256
  origin: null # where to turn for files that cannot be downloaded
  published: {} # expected counts of train, test, features, labels, train_labels
  variant: null # how it differs from the data of the papers
  propensity: { a: 0.55, b: 1.5 }
  forms: {} # published forms by name, each with its own values for the keys above
  form: null # null: the first that is here, or else the first that can be downloaded

vocabulary:
  min_df: 2 # training documents that a word must occur in
  max_words: 500000

metrics:
  k: [1, 3, 5]
  monitor: null # what chooses on validation; null: nDCG at the largest k

# Lightning's Trainer. Add any other of its arguments as +trainer.NAME=VALUE.
trainer:
  max_epochs: 50
  max_steps: -1
  max_time: null
  accelerator: auto
  devices: 1 # on each node
  num_nodes: 1
  precision: 32-true
  gradient_clip_val: null
  accumulate_grad_batches: 1
  limit_train_batches: null
  limit_val_batches: null
  val_check_interval: null
  deterministic: null
  enable_progress_bar: true

# Under a submitit launcher, these replace settings of hydra.launcher for some jobs. A model's name
# is a key too: +resources.sleec.mem_gb=64.
resources:
  networks: { max_num_timeout: 10 } # how often a job that runs out of time is requeued
  baselines: {}

download:
  mirror: ${oc.env:XMTC_MIRROR,null} # serves <mirror>/<dataset>/<file> in place of every host
  retries: 3
  verify: true # against the checksum, where one is known

wandb:
  mode: ${oc.env:WANDB_MODE,null} # null: online where logged in and reachable, else offline
  project: ${oc.env:WANDB_PROJECT,xmtc}
  entity: null
  group: null # null: the sweep
  tags: []
  log_model: false # as an artifact

# Jobs name their own folders. Hydra keeps only its record of each sweep.
hydra:
  output_subdir: null
  run:
    dir: .
  sweep:
    dir: ${out}/.sweeps/${now:%Y-%m-%d_%H-%M-%S_%f}
    subdir: .
  callbacks:
    sweep:
      _target_: xmtc.runs.sweep.Sweep

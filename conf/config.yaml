# These are the settings of a job, with their defaults. Change one on the command line as KEY=VALUE,
# with dots for nested keys: xmtc run model=label_tree dataset=cooking metrics.k=[1,10].

# Most entries of this list choose a file from the folder of that name, as model=sleec chooses
# model/sleec.yaml. Each entry overrides those before it, and the command line overrides them all.
defaults:
  - _self_ # the values in this file
  - embeddings: corpus # the first word vectors of a word CNN: corpus, glove, file or random
  - model: xmlcnn # the method to train
  - dataset: pydocs # the data; custom reads your own files, and `xmtc data list` shows the others
  - ablation: none # a step from CNN-Kim towards XML-CNN: none, v1, v2 or v3
  - optional tuned: ${model}_${dataset} # settings for this model on this dataset, if there are any
  - paper: none # a paper's settings, liu2017 or gupta2019; that paper's experiments choose them
  - optional paper@model: ${paper}/${model} # that paper's settings for this model
  - experiment: null # a prepared group of settings, such as best_tagger or a paper's grid
  - override hydra/job_logging: none # xmtc sets up its own logging
  - override hydra/help: xmtc # the text of `xmtc run --help`

# The name of the paper whose settings the job has, for run folders and reports.
paper: ${hydra:runtime.choices.paper}
# The seed of all that is random in training. It never changes a split; dataset.split does.
seed: 0
# The number of CPU threads for a job. null takes all the cores that the process may use. Another
# number does not make another run: the job finds its finished run, or resumes its checkpoints.
threads: null
# If true, the job's times matter, so it has a run of its own for each value of threads. A sweep over
# threads sets this, and so do the experiments that report times.
timed: false
# A model that would need more main memory than this, in GiB, is skipped before it trains. null
# takes the limit of the machine or its container. A network on a GPU must also fit in that GPU.
memory_gb: null
# Training saves its progress after this many minutes, as soon as its current step, tree or epoch
# ends, so that an interrupted job can resume. With 0 it saves at every chance.
checkpoint_minutes: 5
# The share of the training set that is held out for validation. With 0, a model trains on all of
# it, and a network keeps its last weights, since nothing can choose its best epoch.
val_fraction: 0.25
# If true, the model is trained a second time, on the training and validation sets together, with
# all that validation chose the first time.
refit: false
# If true, scores are turned into probabilities, by isotonic regression on the validation set.
calibrate: false
# The input of a CPU method. A network or an ensemble is skipped under any value but tfidf.
#   tfidf:   TF-IDF vectors of the texts, or the dataset's own features if it has no texts
#   ngrams:  TF-IDF of words and of character n-grams, in which a title counts for more
#   encoder: sentence vectors from the pretrained encoder that encoder.name names
#   both:    tfidf and encoder side by side
features: tfidf
# The share of the labels to keep, for experiments on scalability. They are drawn at random, and
# documents that have none of them are dropped.
label_fraction: 1
# The share of the training documents to keep, for learning curves. They are drawn at random, and a
# larger share contains every smaller one. The validation set shrinks alike, and the test set stays.
train_fraction: 1
# The share of the training set's (document, label) pairs to hide from the model, for experiments on
# missing labels.
missing_labels: 0
# Where exmlds3 and leml_imc get their counts of how often two labels occur together. The report
# marks the last two choices as outside knowledge.
#   train:    the training labels that the model sees
#   complete: the training labels before missing_labels hid any
#   a path:   a file with lines of label<TAB>label<TAB>count, or an npz matrix
cooccurrence: train
# If true, a job runs again even if it has finished before with the same settings, data and code.
# The earlier result is replaced only if the job succeeds.
force: false

# The name of a CPU method to compare the model with, such as label_tree. The job then trains that
# method too, with its defaults on plain TF-IDF, and scores it on the same held-out documents.
baseline: null
# The number of test documents whose text and labels are kept as examples for the report and W&B.
examples: 20
# A model that holds its training documents, as the reranker and knn do, keeps so many characters of
# each text, to show similar records in its explanations. With 0, it shows only their ids.
excerpts: 100
# The number of top labels that are kept of each test document, from which a report computes metrics
# at any cut-off up to it. Another value makes another run, with the same scores. With 0, a job keeps
# only as many as metrics.k needs, which saves time and space on a very large test set.
keep_top: 100

# The folder in which each job creates its run folder.
out: outputs
# A folder that gets a copy of the finished model, for `xmtc predict`. null makes no copy. It takes
# one job, and not a grid.
export: null
# The folder with a subfolder for each dataset. The default is $XMTC_DATA, or the user's data
# folder.
data_dir: ${oc.env:XMTC_DATA,null}
# The folder for prepared data and sentence vectors, which can be deleted when no job runs. The
# default is $XMTC_CACHE, or the user's cache folder.
cache_dir: ${oc.env:XMTC_CACHE,null}

# The chosen file in model/ adds _target_, which names the model's class, and the keywords of that
# class. Change those as model.KEYWORD=VALUE.
model:
  # The model's name in run folders and reports.
  name: ${hydra:runtime.choices.model}
  # Which of trainer, embeddings, ngrams, encoder and cooccurrence the model reads. The others have
  # no effect on it. An ensemble reads whatever its members read, and needs no list of its own.
  uses: []
  # The ablations that the model accepts, besides none. A job with any other is skipped.
  ablations: []
  # The space that tuning searches. For each of the model's settings it has a list of choices, or a
  # range such as { low: 0.1, high: 10.0, log: true }.
  search: {}
  # If true, each name of a label is one more training document, with that label alone. The model
  # can then also rank the labels of dataset.label_set that no training document has.
  label_rows: false

tune:
  # The number of settings from model.search to try on validation. The first trial is the model as
  # it is configured. 0 turns tuning off.
  trials: 0
  # The seed of the trials. null takes the job's seed. With a number, jobs that differ only in their
  # seed share one search, and each then trains the best settings with its own seed.
  seed: null
  # If false, a job that has no validation set or nothing to search trains untuned, and does not fail.
  required: true

# What features=ngrams counts, besides the words of the whole text.
ngrams:
  # If true, the terms of the title are counted once more, apart from those of the whole text.
  titles: true
  # If true, the character n-grams within words are counted.
  characters: true
  # If true, the pairs of neighbouring words in the title are counted.
  pairs: true

# The pretrained encoder, for features=encoder or both, and for the models that use one.
encoder:
  # A model's name on the Hugging Face hub, with any @REVISION, or a folder that holds such a model.
  # auto takes an English or a multilingual encoder, by the language of the training texts.
  name: auto
  # The number of subword tokens that are read at once, as one passage.
  max_tokens: 128
  # The most passages that are read of a long text. Its vector is the mean of theirs.
  passages: 1
  # auto multiplies 8-bit integers on a CPU, where that is faster and gives nearly the same vectors.
  # float32 never does.
  precision: auto
  # A string to put before each text, in place of the model's default prompt. The E5 models, for
  # example, expect "query: ".
  prefix: ""

ablation:
  # The ablation's name in run folders and reports.
  name: ${hydra:runtime.choices.ablation}
  # The values that replace those of the model. The chosen file in ablation/ fills them in.
  settings: {}

# The chosen file in embeddings/ adds further keys, such as dim and path.
embeddings:
  # The name of that file. Downloaded vectors go into <data_dir>/<name>.
  name: ${hydra:runtime.choices.embeddings}

# The chosen file in dataset/ fills in the keys that it needs. With dataset=custom, you give them on
# the command line. A path may lead into an archive, as a.zip/b/train.txt does.
dataset:
  # The dataset's name in run folders and reports.
  name: ${hydra:runtime.choices.dataset}
  # A description in one line, which `xmtc data list` shows.
  about: null
  # The terms of use, and the credit for the data.
  terms: null
  # The folder that relative paths start from. null means <data_dir>/<subfolder>.
  folder: null
  # The dataset's folder within data_dir, for one that shares another's files. null takes its name.
  subfolder: null
  # The dotted name of a function that generates the files. It takes cache_dir and returns a folder,
  # which is used in place of the one above.
  builder: null

  # The training documents: a file, a folder with a file for each document, or a list as in [a,b].
  train: null
  # The validation documents. With null, val_fraction of the training set is held out.
  val: null
  # The test documents. With null, they are taken out of the training documents, as test_rows,
  # test_last or test_fraction says.
  test: null
  # Files of labels with a row for each document, for data that keeps its labels in separate files.
  # A list of files of documents takes a list of as many files of labels.
  train_labels: null
  val_labels: null
  test_labels: null
  # Files that list which rows of the training file to train on and to test on. They count rows from
  # 1, and have a column for each published split.
  train_rows: null
  test_rows: null
  # The number of rows at the end of the training file that form the test set.
  test_last: null
  # The share of the training file that is drawn at random as the test set, if nothing above gives
  # one. With 0 there is no test set.
  test_fraction: 0.2
  # The number of the split, from 1. It chooses the column of train_rows and test_rows, and it seeds
  # every random split.
  split: 1
  # How the test and validation sets are drawn. random gives them exact sizes, but draws them anew
  # when the files change. With record, a record's side depends on its own text alone, so it stays
  # there when other records are added, removed or reordered.
  split_by: random
  # The number of folds for cross-validation, or null for none. The training documents are cut into
  # so many folds, of which one is the test set. A test set of the dataset's own then goes unused.
  folds: null
  # The fold to test on, from 1. A sweep that does not name one runs a job for each.
  fold: 1
  # If true, records without labels are left out of training and validation.
  skip_untagged: false

  # The files' format, which docs/formats.md describes. auto detects it. The others are csv, xlsx,
  # parquet, json, jsonl, ris, wos, documents, libmultilabel, fasttext, annif, text, sparse, arff and
  # npz.
  format: auto
  # The encoding of text files, by its name in Python, such as cp1251. null detects UTF-8, UTF-16
  # with a byte-order mark, and Windows-1252. Any other encoding must be named.
  encoding: null
  # The sheet to read, if a file is a workbook.
  sheet: null
  # Names for the columns of a table that has no header, in their order, such as [labels,text].
  columns: []
  # Whether quotation marks enclose the cells of a CSV file. With false they are plain text. With
  # null they do, unless tabs separate the cells and the quotes do not pair up.
  quotes: null
  # FIELD=VALUE reads only the records of a table that have this value, such as answer=accept.
  where: null
  # A table's field of ids, its fields of text, and its fields of labels. A field is a column, or a
  # path into one such as subjects.uri. Left empty, each is found by its usual names, such as id,
  # title and subjects.
  id_field: null
  text_fields: []
  label_fields: []
  # With html, all text is HTML and is turned into plain text. With none, no text is. auto decides
  # for each field. A saved model remembers the choice.
  markup: auto
  # What separates the labels in one cell: any sign, such as /, one of the names comma, semicolon,
  # bar, space and tab, or a list of these. With none, each cell is one label. With flags, each column
  # is a label and its cells are 0 or 1. With multi_hot, a cell has a 0 or 1 for each label. auto
  # detects it.
  label_separator: auto
  # If true, labels are written as label:weight, and count if the weight is above 0. null detects it.
  weighted_labels: null
  # If true, rows with the same document are merged, as for a row for each document and label. null
  # detects it.
  merge_rows: null
  # If true, labels that differ only by case, spacing, Unicode form or a final period are merged, and
  # their HTML entities are decoded. With false they stay as they are, and with null they get a warning.
  tidy_labels: null
  # Mulan's XML file, which says which attributes of an ARFF file are labels. null takes the one
  # beside that file.
  label_xml: null
  # A file that gives the labels readable names: a table of label and name, or, for numbered labels,
  # one name on each line.
  label_names: null
  # The labels that may be given, whether or not training has them: a controlled vocabulary as SKOS,
  # a table, JSON or a list with one label on each line. See docs/label-sets.md.
  label_set: null
  # For labels that are numbers: a file whose row n holds the text of label n, as one text on each
  # line or as a table with the documents' text fields. It is then the label set.
  label_texts: null
  # A file of pairs that are taken out of the test set's predictions before they are cut to k. Each
  # line has a row of the test file, counted from 0, and a label. auto takes filter_labels_test.txt or
  # tst_filter_labels.txt beside the test file.
  filter: null
  # The language of the names to take from label_names or label_set, such as en. null takes the
  # first.
  label_language: null
  # The first feature index in the files, 0 or 1. null infers it from the indices that occur.
  index_base: null

  # The files to download if they are missing. Each entry has file, url and optionally sha256. The
  # url may be a list of addresses, as docs/datasets.md shows.
  downloads: []
  # Where to get files that cannot be downloaded. The error about a missing file shows this text.
  origin: null
  # The counts that the data should have, under the keys train, test, features, labels and
  # train_labels. A job warns if they differ, and the report then shows no published scores. With
  # filtered: true, the same holds for a job that has no filter.
  published: {}
  # How the data differs from that of the papers, if it does. The report quotes this beside the
  # published scores.
  variant: null
  # The constants A and B of the label propensity model (Jain et al., 2016), for PSP and PSnDCG.
  propensity: { a: 0.55, b: 1.5 }
  # For a dataset that is published in several forms: each form's name, with its own values for the
  # keys above.
  forms: {}
  # The form to read. null takes the first whose files are present, or else the first whose
  # download succeeds.
  form: null

# The vocabulary is made from the training texts.
vocabulary:
  # A word is kept only if it occurs in at least this many training documents.
  min_df: 2
  # The largest number of words to keep.
  max_words: 500000

metrics:
  # The cut-offs at which rankings are scored, as in P@1, P@3 and P@5.
  k: [1, 3, 5]
  # The validation metric that chooses the best epoch and the best tuning trial, such as P@1. null
  # means nDCG at the largest k.
  monitor: null
  # Metrics of your own, by name. Each has a subclass of xmtc.metrics.DocumentMetric as its _target_,
  # and that class's keywords. +metrics.custom.Mine._target_=my_file.MyMetric adds Mine@1, Mine@3 and
  # Mine@5 to the scores. docs/metrics.md has an example.
  custom: {}

# These are arguments of Lightning's Trainer, and only networks read them. Add another one as
# +trainer.NAME=VALUE. Six are refused, because xmtc sets them itself: callbacks, logger, plugins,
# default_root_dir, enable_checkpointing and use_distributed_sampler. strategy can only be auto, ddp
# or ddp_find_unused_parameters_true.
trainer:
  max_epochs: 50 # the limit on epochs; early stopping may end the training before it
  max_steps: -1 # the limit on optimiser steps; -1 sets none
  max_time: null # the limit on training time, as "DD:HH:MM:SS"; null sets none
  accelerator: auto # cpu or cuda; auto takes cuda if there is such a GPU
  devices: 1 # the number of GPUs, or of CPU processes, on each node
  num_nodes: 1 # the number of machines that train together
  precision: 32-true # the floating-point precision, such as bf16-mixed for mixed precision
  gradient_clip_val: null # the largest norm of the gradient; null does not clip it
  accumulate_grad_batches: 1 # the number of batches in one optimiser step
  limit_train_batches: null # the number or the share of batches in an epoch; null takes all
  limit_val_batches: null # the same for validation
  val_check_interval: null # validate after this many batches, or this share of an epoch; null: once
  deterministic: null # if true, PyTorch uses only deterministic algorithms
  enable_progress_bar: true # if false, training shows no progress bar

# Under a submitit (Slurm) launcher, these replace settings of hydra.launcher for some of the jobs.
# A model's name can be a key too, as in +resources.sleec.mem_gb=64.
resources:
  # The settings for networks. max_num_timeout is how often a job that runs out of time is requeued,
  # to resume from its checkpoints.
  networks: { max_num_timeout: 10 }
  # The settings for CPU methods.
  baselines: { max_num_timeout: 10 }

download:
  # The URL of a server to download from in place of every host, or a list of them. Each must serve
  # <mirror>/<dataset>/<file>. The default is $XMTC_MIRROR, or no mirror.
  mirror: ${oc.env:XMTC_MIRROR,null}
  # How often a failed download is tried again. A try that gets further starts the count anew.
  retries: 5
  # If true, a download must match its checksum, where one is known.
  verify: true

# Logging to Weights & Biases, which docs/wandb.md describes.
wandb:
  # online, offline or disabled. The default is $WANDB_MODE. Without that, a job logs online if you
  # are logged in and W&B works, and offline otherwise.
  mode: ${oc.env:WANDB_MODE,null}
  # The project to log to. The default is $WANDB_PROJECT, or xmtc.
  project: ${oc.env:WANDB_PROJECT,xmtc}
  # The user or team that owns the project. null takes your default in W&B.
  entity: null
  # The group that the run belongs to. null groups the jobs of one sweep.
  group: null
  # The tags to put on the run.
  tags: []
  # If true, the saved model is uploaded as an artifact.
  log_model: false

# These settings of Hydra need no change. Jobs create their own run folders, so Hydra writes only
# its record of each sweep.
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

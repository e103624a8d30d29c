PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint light gpu notebooks peers annif

run: .venv/.installed
	$(BIN)/python run.py -m model=xmlcnn,popularity

test: lint
	$(BIN)/pytest --numprocesses 2 --dist loadgroup

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The light install, which predicts and serves with CPU models: .venv-light/bin/xmtc.
light:
	$(PYTHON) -m venv .venv-light
	.venv-light/bin/pip install --quiet --no-compile -r requirements-light.txt
	.venv-light/bin/pip install --quiet --no-deps .

# The GPU tests and benchmarks. They take at most ten minutes, and write to benchmarks/gpu/records.
gpu: .venv/.installed-dev
	$(BIN)/python -m benchmarks.gpu

# Run a small grid on the built-in corpus, and save the notebooks with their output.
EXAMPLE := $(BIN)/xmtc run -m seed=0,1,2 out=build/example wandb.mode=disabled
notebooks: .venv/.installed-dev
	$(EXAMPLE) model=popularity,fastxml model.trees=10
	$(EXAMPLE) model=knn,label_tree tune.trials=4 tune.seed=0 train_fraction=0.25,0.5,1
	$(EXAMPLE) model=ridge model.penalty=0.1,1,10
	$(EXAMPLE) model=cnnkim ablation=none,v1 trainer.max_epochs=3
	$(EXAMPLE) model=fastxml model.trees=10 label_fraction=0.1,0.3 seed=0
	PATH="$(CURDIR)/$(BIN):$$PATH" PYTHONWARNINGS="ignore:IProgress" XMTC_RUNS=../build/example \
		jupyter execute --inplace notebooks/*.ipynb

# The tools that benchmarks/ compares with. They need an older NumPy, and so an environment apart.
peers:
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/pip install --quiet $$(grep '^torch==' requirements.txt)
	.venv-peers/bin/pip install --quiet -r benchmarks/peers/requirements.txt

# Annif, for benchmarks/taggers.py. For Finnish it also needs Debian's libvoikko1 and voikko-fi.
annif:
	$(PYTHON) -m venv .venv-annif
	.venv-annif/bin/pip install --quiet -r benchmarks/peers/requirements-annif.txt
	.venv-annif/bin/python -m nltk.downloader -d .venv-annif/nltk_data punkt_tab

.venv/.installed: requirements.txt pyproject.toml
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -r requirements.txt -e .
	touch $@

.venv/.installed-dev: .venv/.installed requirements-dev.txt
	$(BIN)/pip install --quiet -r requirements-dev.txt -e '.[dev,bibliography,encoder,index,pdf,reference,serve]'
	touch $@

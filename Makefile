PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint gpu peers annif

run: .venv/.installed
	$(BIN)/python run.py -m model=xmlcnn,popularity

test: lint
	$(BIN)/pytest --numprocesses 2 --dist loadgroup

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The GPU tests and benchmarks. They take at most ten minutes, and write to benchmarks/gpu/records.
gpu: .venv/.installed-dev
	$(BIN)/python -m benchmarks.gpu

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
	$(BIN)/pip install --quiet -r requirements-dev.txt -e '.[dev,bibliography,encoder,index,pdf,reference]'
	touch $@

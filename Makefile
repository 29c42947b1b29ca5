# `make help` lists the targets. Each one sets up the environment that it needs.

HERE := $(patsubst %/,%,$(dir $(lastword $(MAKEFILE_LIST))))
PYTHON ?= python3
VENV ?= $(HERE)/.venv
BIN := $(VENV)/bin
FST_GEN := $(BIN)/fst-gen
CORPORA ?= corpora
OUT ?= out

# A value as one shell word, exactly as it was given: make and the shell both leave it alone.
quote = '$(subst ','\'',$(1))'
given = $(call quote,$(value $(1)))
# The same for a path, whose default in this file may refer to other variables.
path = $(if $(filter file,$(origin $(1))),$(call quote,$($(1))),$(call given,$(1)))

.DEFAULT_GOAL := help
.DELETE_ON_ERROR:
.SECONDARY:
.SUFFIXES:
.PHONY: help install demo demo-lm test test-lm lint bench styles compile compose generate

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z%. ]+:.*## / { printf "  make %-12s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

# --- Set-up and checks

$(VENV)/.installed: $(HERE)/pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable $(HERE)
	$(BIN)/python -m compileall -q $(HERE)/fst_gen
	@touch $@

$(VENV)/.installed-%: $(VENV)/.installed
	$(BIN)/python -m pip install --quiet --editable '$(HERE)[$*,phrases,tables,cluster]'
	@touch $@

# TORCH is what pip is asked for, as in TORCH='torch --index-url URL' for a build of your choice.
TORCH ?= torch==2.13.0
$(VENV)/.with-lm: $(VENV)/.installed
	$(BIN)/python -c 'import torch' 2>/dev/null || $(BIN)/python -m pip install --quiet $(TORCH)
	$(BIN)/python -m pip install --quiet --editable '$(HERE)[lm]'
	@touch $@

install: $(VENV)/.installed ## Make the environment and install fst-gen in it

demo: install ## Show an author alone and under each norm
	@$(FST_GEN) demo

demo-lm: $(VENV)/.with-lm ## Show a language model alone and under each norm [ARGS=...]
	@$(FST_GEN) demo-lm $(ARGS)

test: $(VENV)/.installed-dev ## Run the tests
	$(BIN)/python -m pytest -n auto

test-lm: $(VENV)/.installed-dev $(VENV)/.with-lm ## Run the tests that need torch or a real model
	$(BIN)/python -m pytest -m '' tests/test_huggingface.py \
	  tests/test_docs.py::test_examples_with_a_real_model_run

lint: $(VENV)/.installed-dev ## Check style, types and the direction of imports
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

BENCH_LM = $(if $(filter language_models,$(or $(ONLY),language_models)),$(VENV)/.with-lm)
bench: $(VENV)/.installed-bench $(BENCH_LM) ## Time fst-gen beside its peers: CORPORA=DIR [ONLY=SECTION]
	$(BIN)/python -m benchmarks $(call given,CORPORA) $(ONLY)

styles: $(VENV)/.installed-dev ## Measure the built-in styles again: CORPORA=DIR
	for book in shakespeare twain lamb; do \
	  text=$(call given,CORPORA)/$$book.txt; style=$(HERE)/fst_gen/data/styles/$$book; \
	  $(FST_GEN) compile reviewer "$$text" -o $$style.json && \
	  $(FST_GEN) compile reviewer "$$text" -o $$style.paper.json --tokenizer paper || exit; \
	done

# --- The paper

CORPORA_URL ?= https://gutenberg.pglaf.org
PAPER := $(BIN)/python -m fst_gen.cli.paper
.PHONY: corpora paper plot
unexport CORPORA_URL

corpora: install ## Download the paper's three books into CORPORA=DIR [CORPORA_URL=MIRROR]
	@$(PAPER) corpora -- $(call given,CORPORA) $(call given,CORPORA_URL)

paper: install ## Reproduce the paper as OUT/paper.html: CORPORA=DIR
	@mkdir -p -- $(call given,OUT)
	@$(PAPER) paper -- $(call given,CORPORA) $(call given,OUT)/paper.html

plot: install ## Draw docs/blends.svg again: CORPORA=DIR
	@$(PAPER) plot -- $(call given,CORPORA) $(HERE)/docs/blends.svg

# --- Your own texts. READ holds options for reading, and ARGS any others.

AUTHOR ?= $(HERE)/fst_gen/data/texts/terse.txt
LIKE ?= $(HERE)/fst_gen/data/texts/flowing.txt
N ?= 20
SEED ?=
SAMPLE = -n $(call given,N) $(if $(value SEED),--seed $(call given,SEED))
author = $(call path,AUTHOR)
like = $(call path,LIKE)
unexport AUTHOR LIKE CORPORA N SEED ORDER OUT

compile: install ## Compile AUTHOR=FILE and LIKE=FILE into OUT
	@mkdir -p $(call given,OUT)
	$(FST_GEN) compile author $(READ) -o $(call given,OUT)/author.model -- $(author)
	$(FST_GEN) compile reviewer $(READ) -o $(call given,OUT)/reviewer.json -- $(like)

compose: compile ## Compose them into OUT/composed.model
	$(FST_GEN) compose $(call given,OUT)/author.model --like $(call given,OUT)/reviewer.json \
	  $(ARGS) -o $(call given,OUT)/composed.model

generate: install ## Print sentences: AUTHOR=FILE LIKE=FILE|STYLE [N=20] [SEED=S] [ARGS=...]
	@$(FST_GEN) generate --like=$(like) $(READ) $(SAMPLE) $(ARGS) -- $(author)

# --- Batches

JOBS ?= $(HERE)/examples/jobs.toml
TEXTS ?= $(HERE)/fst_gen/data/texts
.PHONY: batch pairs always
unexport JOBS TEXTS

batch: install ## Run a jobs file into OUT/batch: JOBS=FILE [ARGS=...]
	@$(FST_GEN) batch $(ARGS) -o $(call given,OUT)/batch -- $(call path,JOBS)

pairs: ## Write OUT/pairs/AUTHOR/NORM.txt for every pair of texts: -j TEXTS=DIR [N=20] [SEED=S]

ifneq ($(filter pairs,$(MAKECMDGOALS)),)
# These names become targets, where make would read spaces and most signs as syntax.
unfit_name := '*[![:alnum:]._/+-]*'
unfit := $(shell case $(call given,OUT) in (*[![:alnum:]._/+-]*|-*|'') echo OUT=$(call given,OUT);; esac; \
  LC_ALL=C.UTF-8 find -H $(call path,TEXTS) -maxdepth 1 -name '[!.]*.txt' -path $(unfit_name))
$(if $(unfit),$(error make cannot use the name $(unfit). Rename it, or use `make batch`))
texts := $(basename $(notdir $(wildcard $(TEXTS)/*.txt)))
$(if $(texts),,$(error TEXTS has no .txt files. Give TEXTS=DIR))
PAIRS := $(OUT)/pairs
BUILT := $(PAIRS)/.built

# Each of these files is touched only when its options change, and so remakes what they affect.
remember = mkdir -p $(@D); printf '%s\n' $(call quote,$(1)) | cmp -s - $@ || printf '%s\n' $(call quote,$(1)) >$@
$(BUILT)/read.options: always
	@$(call remember,$(abspath $(TEXTS)) $(READ) $(value ORDER))
$(BUILT)/generate.options: always
	@$(call remember,$(SAMPLE) $(ARGS))

$(texts:%=$(BUILT)/%.author): $(BUILT)/%.author: $(TEXTS)/%.txt $(BUILT)/read.options | $(VENV)/.installed
	$(FST_GEN) compile author $(READ) $(if $(value ORDER),--order $(call given,ORDER)) -o $@ -- $<
$(texts:%=$(BUILT)/%.reviewer): $(BUILT)/%.reviewer: $(TEXTS)/%.txt $(BUILT)/read.options | $(VENV)/.installed
	$(FST_GEN) compile reviewer $(READ) -o $@ -- $<

define pair
pairs: $(PAIRS)/$(1)/$(2).txt
$(PAIRS)/$(1)/$(2).txt: $(BUILT)/$(1).author $(BUILT)/$(2).reviewer $(BUILT)/generate.options
	@mkdir -p $$(@D)
	$$(FST_GEN) generate --like=$$(word 2,$$^) $$(SAMPLE) $$(ARGS) -o $$@ -- $$<
endef
$(foreach a,$(texts),$(foreach b,$(texts),$(eval $(call pair,$(a),$(b)))))
endif

# --- Pattern rules

%.author: %.txt | $(VENV)/.installed ## Compile an author from %.txt
	$(FST_GEN) compile author $(READ) -o $(call quote,$@) -- $(call quote,$<)

%.reviewer: %.txt | $(VENV)/.installed ## Compile a reviewer from %.txt
	$(FST_GEN) compile reviewer $(READ) -o $(call quote,$@) -- $(call quote,$<)

%.fst: %.txt | $(VENV)/.installed ## Compile an OpenFst author from %.txt
	$(FST_GEN) compile author $(READ) -o $(call quote,$@) -- $(call quote,$<)

# dir/a-as-b.model is dir/a.txt under the norm of dir/b.txt.
author_of = $(firstword $(subst -as-, ,$(1))).author
reviewer_of = $(patsubst ./%,%,$(dir $(1))$(lastword $(subst -as-, ,$(notdir $(1)))).reviewer)

.SECONDEXPANSION:
%.model: $$(call author_of,$$*) $$(call reviewer_of,$$*) ## a-as-b.model: a.txt under b.txt's norm
	$(FST_GEN) compose --like=$(call quote,$(word 2,$^)) $(ARGS) -o $(call quote,$@) -- $(call quote,$<)

%.out: %.model ## Write N sentences from %.model
	$(FST_GEN) generate $(SAMPLE) -o $(call quote,$@) -- $(call quote,$<)

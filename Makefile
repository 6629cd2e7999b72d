# Every target makes the environment that it needs, in .venv.
PYTHON ?= python3
VENV ?= .venv
DEVICE ?= auto
BIN := $(VENV)/bin

# cuda12 or cuda13 where there is an NVIDIA driver, and nothing where there is none.
DRIVER := $(shell nvidia-smi 2>/dev/null | sed -n 's/.*CUDA[A-Z ]* Version: *\([0-9]*\).*/\1/p')
CUDA := $(if $(DRIVER),$(if $(filter 12,$(DRIVER)),cuda12,cuda13))
needs = $(addprefix $(VENV)/.has-,dvl $(1))

# Users' text reaches a command through the environment, so the shell never interprets it.
override DATA := $(value DATA)
export DATA DEVICE
SOURCE = $${DATA:+--data "$$DATA"} --device "$$DEVICE"

.PRECIOUS: $(VENV)/.has-%
.PHONY: train install test test-gpu lint benchmark figures ablation search regions view2 starter

train: $(call needs,$(CUDA))
	$(BIN)/dvl train --topology verification $(SOURCE) $(ARGS)

install: $(call needs,$(CUDA))
	@echo "Run: source $(BIN)/activate"

TESTS ?= not slow and not gpu
test: $(call needs,test)
	$(BIN)/pytest -n auto --dist worksteal -m "$(TESTS)"

test-gpu: $(call needs,test $(or $(CUDA),cuda12))
	$(BIN)/dvl gradcheck --device cuda
	$(BIN)/pytest -m gpu
	for tool in memcheck racecheck; do \
	  compute-sanitizer --tool $$tool --error-exitcode 1 $(BIN)/python -m pytest -m gpu tests/devices || exit 1; done
	$(MAKE) benchmark DEVICE=cuda

lint: $(call needs,lint)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

benchmark: $(call needs,benchmark $(CUDA))
	$(BIN)/python -m benchmarks $(SOURCE) $(ARGS)

# Needs Chromium, for the picture of the explain page.
figures: $(call needs,browser)
	$(BIN)/python docs/figures/draw.py

# DATA may name several sources, joined by +.
export SCHEDULER FULL VALIDATE_EVERY
reproduce-%: $(call needs,$(CUDA) $(if $(SCHEDULER),dask))
	$(BIN)/python -m experiments.$* $(ARGS)

export RECIPE
ablation search regions view2 starter: $(call needs,$(CUDA) $(if $(SCHEDULER),dask))
	$(BIN)/python -m experiments.$@ $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.has-dvl: pyproject.toml setup.py | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

$(VENV)/.has-%: $(VENV)/.has-dvl
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	@touch $@

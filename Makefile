PYTHON ?= python3
BIN := .venv/bin
DATA ?= ../shared/data

.PHONY: demo test test-pose lint reference check-install bench

demo: .venv/product-installed
	$(BIN)/kinewarp demo -o kinewarp-demo

test: .venv/tools-installed
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q -rs -n logical --maxprocesses 4 --dist worksteal

# MediaPipe pins protobuf and needs Python 3.11 or 3.12, so it gets an environment of its own.
test-pose: .venv-pose/installed
	.venv-pose/bin/python -c "import mediapipe"
	.venv-pose/bin/pytest -q -rs tests/test_pose.py tests/test_teach_camera.py

lint: .venv/tools-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

reference: .venv/tools-installed
	$(BIN)/python docs/make_reference.py

check-install: .venv/tools-installed
	rm -rf dist
	$(BIN)/pip wheel -q --no-deps -w dist .
	$(BIN)/python .ci/check_install.py dist/kinewarp-*.whl

# The peers cap NumPy's version, so they get an environment of their own.
bench: .venv-bench/installed .venv/product-installed $(if $(FULL),.venv-bench/torch-installed)
	.venv-bench/bin/python benchmarks/run.py $(DATA) $(PARTS) --python $(BIN)/python $(if $(FULL),--full)

.venv/product-installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -e .
	touch $@

.venv/tools-installed: .venv/product-installed
	$(BIN)/pip install -q -e ".[dev]"
	touch $@

.venv-bench/installed: pyproject.toml
	$(PYTHON) -m venv .venv-bench
	.venv-bench/bin/pip install -q -e ".[bench]"
	touch $@

.venv-bench/torch-installed: .venv-bench/installed
	.venv-bench/bin/pip install -q torch
	touch $@

.venv-pose/installed: pyproject.toml
	$(PYTHON) -m venv .venv-pose
	.venv-pose/bin/pip install -q -e ".[pose]" httpx hypothesis playwright pytest
	touch $@

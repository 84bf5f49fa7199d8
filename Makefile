PYTHON ?= python3
JOBS ?= 4
BIN := $(CURDIR)/.venv/bin
LAB := $(BIN)/python -m lab
export PATH := $(BIN):$(PATH)
export PYTHONPATH := $(CURDIR)/tests
# Container images often set this, and each task would then compile the collection anew.
unexport PYTHONDONTWRITEBYTECODE

COVERAGE := tests/output/coverage
# slipcover removes each probe at its first hit. coverage.py's tracer would double the simulators' time.
MEASURED = mkdir -p $(COVERAGE) && python -m slipcover --branch --immediate --dont-wrap-pytest --source plugins \
  --json --out $(COVERAGE)/$@.json -m
# The longest first, so that no core is left idle at the end.
LONG_SUITES := playbooks integration life-cycles
SHORT_SUITES := molecule standalone

.PHONY: setup demo docs lab-install lab-up lab-down lock
.PHONY: test lint unit $(LONG_SUITES) $(SHORT_SUITES) coverage test-root test-node test-package bench

setup: .venv/.ready

# The links make the checkout importable as cnf.tuning, for Ansible and for Python alike.
.venv/.ready: export UV_COMPILE_BYTECODE ?= 1
.venv/.ready: requirements-dev.txt requirements-bundle.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint requirements-dev.txt uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python -r requirements-dev.txt
	$(BIN)/python -m support.bundle
	home=$$($(BIN)/python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')/ansible_collections/cnf/tuning \
	  && mkdir -p "$$home" \
	  && for part in galaxy.yml meta playbooks plugins roles; do ln -sfn "$(CURDIR)/$$part" "$$home/$$part"; done
	touch $@

demo: setup
	$(LAB) run -- ansible-playbook playbooks/deploy_cnf.yml -e @docs/examples/site.yml

docs: setup
	python -m tools.reference

lab-install: setup
	$(LAB) install

lab-up: setup
	$(LAB) up --platform $(or $(LAB_PLATFORM),hosted)

lab-down: setup
	$(LAB) down

# Much of the lab's time is spent waiting, so its suites run side by side, each on a lab of its own.
test: lab-install
	rm -rf $(COVERAGE)
	$(MAKE) --jobs=$(JOBS) --output-sync=target $(LONG_SUITES) unit $(SHORT_SUITES) lint
	$(MAKE) coverage

coverage: setup
	python -m support.branches $(COVERAGE)/*.json

lint: setup
	ruff check .
	ruff format --check .
	mypy
	ansible-lint

unit: setup
	$(MEASURED) pytest -q tests/unit

integration: setup
	$(MEASURED) pytest -q tests/integration --ignore tests/integration/playbooks --ignore tests/integration/standalone

LIFE_CYCLES := $(addprefix tests/integration/playbooks/test_,life_cycle.py tutorial.py chart.py stored_sites.py)

playbooks: setup
	pytest -q tests/integration/playbooks $(addprefix --ignore=,$(LIFE_CYCLES))

life-cycles: setup
	pytest -q $(LIFE_CYCLES)

# The scenarios standalone and deploy_cnf repeat a part of the tutorials' tests, so they need CNF_ALL_EDITS=1.
standalone: setup
	pytest -q tests/integration/standalone
	$(if $(CNF_ALL_EDITS),$(LAB) run --platform standalone -- molecule test -s standalone)

molecule: setup
	$(LAB) run -- molecule test --all --exclude standalone $(if $(CNF_ALL_EDITS),,--exclude deploy_cnf)

test-root: setup
	pytest -q tests/root

test-node: setup
	pytest -q tests/node

test-package: setup
	pytest -q tests/package

bench: setup
	@status=0; for file in tests/benchmarks/bench_*.py; do \
	  python -m benchmarks.$$(basename $$file .py) || status=1; \
	done; exit $$status

lock: setup
	uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
	  requirements-dev.in -o requirements-dev.txt

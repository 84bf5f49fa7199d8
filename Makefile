PYTHON ?= python3
JOBS ?= 4
BIN := $(CURDIR)/.venv/bin
LAB := $(BIN)/python -m lab
export PATH := $(BIN):$(PATH)
export PYTHONPATH := $(CURDIR)/tests
# Container images often set this, and each task would then compile the collection anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: setup demo lab-install lab-up lab-down lock
.PHONY: test lint unit integration playbooks life-cycles standalone molecule test-root test-node test-package bench

setup: .venv/.ready

# The links make the checkout importable as cnf.tuning, for Ansible and for Python alike.
.venv/.ready: requirements-dev.txt requirements-bundle.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint requirements-dev.txt uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python -r requirements-dev.txt
	$(BIN)/python -m support.bundle
	home=$$($(BIN)/python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')/ansible_collections/cnf/tuning \
	  && mkdir -p "$$home" \
	  && for part in galaxy.yml meta playbooks plugins roles; do ln -sfn "$(CURDIR)/$$part" "$$home/$$part"; done
	touch $@

demo: setup
	$(LAB) run -- ansible-playbook playbooks/deploy_cnf.yml -e @docs/examples/site.yml

lab-install: setup
	$(LAB) install

lab-up: setup
	$(LAB) up --platform $(or $(LAB_PLATFORM),hosted)

lab-down: setup
	$(LAB) down

# Much of the lab's time is spent waiting, so its suites run side by side, each on a lab of its own, the longest first.
test: lab-install
	$(MAKE) --jobs=$(JOBS) --output-sync=target playbooks integration life-cycles molecule standalone unit lint

lint: setup
	ruff check .
	ruff format --check .
	mypy
	ansible-lint

unit: setup
	pytest -q tests/unit

integration: setup
	pytest -q tests/integration --ignore tests/integration/playbooks --ignore tests/integration/standalone

LIFE_CYCLES := $(addprefix tests/integration/playbooks/test_,life_cycle.py chart.py stored_sites.py)

playbooks: setup
	pytest -q tests/integration/playbooks $(addprefix --ignore=,$(LIFE_CYCLES))

life-cycles: setup
	pytest -q $(LIFE_CYCLES)

standalone: setup
	$(LAB) run --platform standalone -- sh -c 'molecule test -s standalone && pytest -q tests/integration/standalone'

molecule: setup
	$(LAB) run -- molecule test --all --exclude standalone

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

# What .ci/run runs, as one graph, so that both cores have work from the installs to the end.
include Makefile

SHELL := /bin/bash
SKIPPED := tests/output/skipped
ON_A_LAB := $(addprefix timed-,$(LONG_SUITES) test-package $(SHORT_SUITES) test-root)

.PHONY: ci unit-as-user unit-skipped

ci: timed-unit-as-user timed-lint $(ON_A_LAB) timed-unit-skipped
	$(MAKE) coverage

timed-lab-install timed-lint timed-unit-skipped: timed-setup
timed-unit-skipped: timed-unit-as-user
$(ON_A_LAB): timed-lab-install

timed-%:
	@exec 3>&2; TIMEFORMAT=$$'%0R %0U %0S'; \
	  took=$$({ time $(MAKE) --file=.ci/suites.mk $* >&3 2>&3; } 2>&1); status=$$?; \
	  printf '%7d %7d %7d  %s\n' $$took "$*$$([ $$status = 0 ] || echo ' FAILED')" | tee -a tests/output/seconds; \
	  exit $$status

# The unit tests run once. Most do so in a newcomer's clone, which has no ../shared and needs few of its libraries.
unit-as-user:
	.ci/as-user HEAD unit UV_COMPILE_BYTECODE=0 PYTEST_ADDOPTS='-p support.skips --list-skips=$(SKIPPED)'

# What skipped there runs here, where nothing may skip.
unit-skipped: setup
	test -s $(SKIPPED)
	$(MEASURED) pytest -q -p support.skips --refuse-skips @$(SKIPPED)

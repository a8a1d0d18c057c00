SHELL := bash
export PATH := $(CURDIR)/.tools/bin:$(CURDIR)/node_modules/.bin:$(PATH)

.PHONY: pack demo test fuzz bench lint build generate format node

# Verifies three patches to a sample project, and checks a receipt.
demo: build
	@scripts/tools.sh git bubblewrap
	@scripts/demo.sh

# Everything that needs no cluster.
test: lint build
	@scripts/tools.sh git bubblewrap openssl pytest go cargo postgres nats chromium callers
	@node scripts/make-math-parts.ts
	vitest run --project local

# The parsers' properties on many more inputs, and a search for input that takes more than linear time.
SEED ?= $(shell echo $$RANDOM)
TIMES ?= 20
fuzz: node_modules/.installed
	@scripts/tools.sh git
	seed=$(SEED); echo "SEED=$$seed"; FUZZ_SEED=$$seed FUZZ_TIMES=$(TIMES) vitest run --project local --testTimeout=0 .fuzz. && \
	  node test/bench/growth.ts --seed $$seed --tries $$((10 * $(TIMES)))

# Speed and memory: see docs/performance.md. BENCH chooses by name, and DATA=DIR adds the studies of accuracy.
bench: build
	@scripts/tools.sh git bubblewrap openssl pytest cargo postgres nats
	@node scripts/make-math-parts.ts
	@RUNASSAY_TEST_RELEASE=$(RELEASE) RUNASSAY_TEST_NAMESPACE=$(NAMESPACE) \
	  node test/bench/lib/all.ts $(BENCH) $(if $(DATA),--data "$(DATA)")

lint: MATH_GLUE = services/engines/assets/math
lint: node_modules/.installed
	scripts/generate.sh --check
	buf lint proto
	tsc
	tsc --project services/console
	oxlint --type-aware --deny-warnings
	oxfmt --check
	knip --no-config-hints
	@scripts/tools.sh python_linters
	ruff check --no-cache $(MATH_GLUE)
	ruff format --no-cache --check $(MATH_GLUE)
	mypy --strict --ignore-missing-imports --cache-dir .tools/mypy-cache $(MATH_GLUE)

build: node_modules/.installed
	@node scripts/build.mjs

# The stdio bridge as a bundle for Claude Desktop. URL=https://… presets the server.
pack: node_modules/.installed
	node scripts/pack.mjs runassay.mcpb $(URL)

generate: node_modules/.installed
	scripts/generate.sh

format: node_modules/.installed
	oxfmt

node_modules/.installed: package-lock.json | node
	npm ci --ignore-scripts
	@touch $@

node:
	@scripts/tools.sh node

include deploy/images.mk test/cluster/cluster.mk

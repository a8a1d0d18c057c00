# The test cluster, and a release of the chart on it. Several can stand side by side:
#   make cluster-up NAMESPACE=mine HELM_FLAGS='--set toolchains.node.verify.minPods=0'
RELEASE ?= runassay
NAMESPACE ?= runassay
PUBLIC_URL ?= https://$(if $(filter runassay,$(NAMESPACE)),,$(NAMESPACE).)runassay.test
STAND_INS ?= postgres nats minio python go rust
# By default the tag follows the images' content, so that a change, and only a change, restarts pods.
cluster-images cluster-up: TAG ?= $(shell find package*.json bin deploy services/*/dist services/*/assets -type f -not -name '*.yaml' \
  | sort | xargs sha256sum | sha256sum | sed 's/^\(.\{12\}\).*/dev-\1/')
# If IMAGES leaves out the vector store's, it runs on the plain one, and searches lexically.
WITHOUT_MODEL = $(if $(filter runassay-vectorstore,$(IMAGES)),,--set services.vectorstore.image=runassay --set knowledge.embeddings=none)
IN_CLUSTER = test/cluster/test-cluster exec
AT_RELEASE = RUNASSAY_TEST_RELEASE=$(RELEASE) RUNASSAY_TEST_NAMESPACE=$(NAMESPACE) $(IN_CLUSTER)
VITEST = $(AT_RELEASE) vitest run --project cluster

.PHONY: test-cluster-cases test-cluster-external cluster-up test-cluster bench-cluster cluster-down
.PHONY: cluster-images chaos chaos-broken-fence soak

cluster-images: build
	test/cluster/test-cluster up
	test/cluster/test-image stand-in $(STAND_INS)
	set -e; for image in $(IMAGES); do \
	  test/cluster/test-image build $$image:$(TAG) --quiet --file $(CONTAINERFILE) \
	    --build-arg RUNASSAY=localhost/runassay:$(TAG) --build-arg PYTHON=localhost/python:dev .; \
	done

cluster-up: cluster-images
	$(IN_CLUSTER) sh -c 'kubectl create namespace $(NAMESPACE) --dry-run=client -o yaml | kubectl apply -f -'
	$(IN_CLUSTER) kubectl label namespace $(NAMESPACE) pod-security.kubernetes.io/enforce=restricted
	$(IN_CLUSTER) helm upgrade --install $(RELEASE) charts/runassay --namespace $(NAMESPACE) --wait --force-conflicts \
	  --values test/cluster/values.yaml --set-string image.tag=$(TAG),publicUrl=$(PUBLIC_URL) $(WITHOUT_MODEL) $(HELM_FLAGS)
	$(if $(filter runassay,$(NAMESPACE)),$(IN_CLUSTER) kubectl config set-context --current --namespace runassay)
	@echo 'For kubectl and helm in this shell: eval "$$(test/cluster/test-cluster env)"'

test-cluster: cluster-up
	@scripts/tools.sh chromium openssl minio prometheus
ifdef TESTS
	$(VITEST) --project faults $(TESTS)
else
# The life cycle has releases of its own and mostly waits, so it goes beside the rest. The labelled cases need the cores.
	$(VITEST) lifecycle & $(VITEST) --exclude '**/{lifecycle,verify-cases}.test.ts'; rest=$$?; wait $$! && exit $$rest
	$(VITEST) --project faults verify-cases faults/
endif

# Every labelled patch, in a pod each. test-cluster takes every fifth.
test-cluster-cases:
	RUNASSAY_TEST_ALL_CASES=1 $(MAKE) test-cluster TESTS=verify-cases

# A release on a Postgres and a NATS that are not the chart's. CI leaves it out, for its time.
test-cluster-external: cluster-up
	@scripts/tools.sh openssl
	$(AT_RELEASE) vitest run --project external

# PARTS may choose among memory, speed and failover.
bench-cluster: cluster-up
	$(AT_RELEASE) node test/bench/cluster/operator.ts $(PARTS)

cluster-down:
	test/cluster/test-cluster down

# Load and faults together: see docs/reliability.md. FLAGS='--seed 2 --faults 20 --runs 0 --only postgres'
chaos: cluster-up
	$(AT_RELEASE) node test/chaos/chaos.ts $(FLAGS)

# Passes if the checker catches an orchestrator that accepts a lost lease.
chaos-broken-fence: cluster-up
	test/chaos/broken-fence.sh
	$(AT_RELEASE) node test/chaos/chaos.ts --only freeze --faults 1 --runs 0 \
	  --values '{"services": {"orchestrator": {"image": "localhost/runassay:broken-fence"}}}' \
	  | tee /dev/stderr | grep 'No outcome differs.*broken'

# FLAGS='--minutes 60 --rate 10'
soak: cluster-up
	$(AT_RELEASE) node test/chaos/soak.ts $(FLAGS)

# make images push REGISTRY=ghcr.io/you
#
# deploy/Containerfile gives the image runassay, and each deploy/Containerfile.NAME gives runassay-NAME,
# which may build on the first through `ARG RUNASSAY`.
REGISTRY ?= localhost
BUILDER ?= $(if $(shell docker info >/dev/null 2>&1 && echo runs),docker,buildah)
IMAGES ?= runassay $(patsubst deploy/Containerfile.%,runassay-%,$(wildcard deploy/Containerfile.*))
CONTAINERFILE = deploy/Containerfile$$(sed 's/^runassay//; s/^-/./' <<<$$image)
images push: TAG ?= $(shell sed -n 's/^appVersion: //p' charts/runassay/Chart.yaml)

.PHONY: images push

images: build
	set -e; for image in $(IMAGES); do \
	  $(BUILDER) build --tag $(REGISTRY)/$$image:$(TAG) --file $(CONTAINERFILE) \
	    --build-arg RUNASSAY=$(REGISTRY)/runassay:$(TAG) $(BUILD_FLAGS) .; \
	done

push:
	set -e; for image in $(IMAGES); do $(BUILDER) push $(REGISTRY)/$$image:$(TAG); done

# `make` needs only Go. `make help` lists the targets.

GO ?= go
QRLAB := bin/qrlab
VERSION ?= $(shell test -e .git && git describe --tags --always --dirty 2>/dev/null)
LINK_FLAGS = -s -X main.release=$(VERSION)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/arm64 windows/amd64
export CGO_ENABLED := 0

# The packages whose tests use a GPU: those that import gputest.
GPU_PACKAGES = $(shell $(GO) list -f '{{.ImportPath}} {{.TestImports}} {{.XTestImports}}' ./... | awk '/[[ ][^ ]*\/internal\/gputest/ {print $$1}')

.PHONY: all build $(QRLAB) install test test-gpu gpu-binaries test-kernels test-sim sanitize test-race test-install fuzz lint cross api check-api dist clean help

all: tour ## Build qrlab and run the tour notebook (the default)

build: $(QRLAB) ## Build bin/qrlab

$(QRLAB):
	$(GO) build -ldflags '$(LINK_FLAGS)' -o $@ ./cmd/qrlab

install: ## Install qrlab in Go's bin folder
	$(GO) install -ldflags '$(LINK_FLAGS)' ./cmd/qrlab

test: ## Run the tests; without a GPU, those that need one are skipped
	$(GO) test -timeout 30m ./...

test-gpu: ## Run the GPU tests; fails without a GPU
	$(GO) run ./cmd/qrlab info --device cuda >/dev/null
	QRLAB_REQUIRE_GPU=1 $(GO) test -count=1 -p 1 -timeout 30m $(GPU_PACKAGES)

gpu-binaries: ## Build the GPU tests into build/gpu-tests, for a host without Go
	@GO='$(GO)' bash tools/gpu-binaries.sh build/gpu-tests $(GPU_PACKAGES)

COMPILE_KERNELS = QRLAB_REQUIRE_NVRTC=1 $(GO) test -count=1 -timeout 30m -run TestEveryKernelCompiles ./qrlib/internal/gpu
test-kernels: ## Compile every kernel for sm_75, sm_80, sm_90 and sm_100, with the NVRTC found or that of each of NVRTC_HOMES
	$(if $(NVRTC_HOMES),for home in $(NVRTC_HOMES); do echo $$home; LD_LIBRARY_PATH=$$home/lib $(COMPILE_KERNELS) || exit; done,$(COMPILE_KERNELS))

test-sim: ## Run every kernel on the CUDA simulator (needs g++ and perl)
	bash tools/cudasim/run $(GO) test -count=1 ./tools/cudasim ./tools/sanitize

sanitize: ## Run every kernel under compute-sanitizer, on a GPU
	bash tools/sanitize/run

test-race: ## Factor from 32 goroutines under the race detector (needs a C compiler)
	CGO_ENABLED=1 $(GO) test -race -count=1 -run Concurrent ./qrlib

test-install: ## Install from a local git URL and use the result
	QRLAB_TEST_INSTALL=1 $(GO) test -count=1 -timeout 30m -run TestInstall .

FUZZ_TIME ?= 30s
fuzz: ## Fuzz each file parser for FUZZ_TIME
	for target in $$($(GO) test -list '^Fuzz' ./qrlib/matio | grep '^Fuzz'); do \
		$(GO) test -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZ_TIME) ./qrlib/matio || exit; \
	done

lint: ## Run go vet, golangci-lint and clang-format
	$(GO) vet ./...
	golangci-lint run ./...
	clang-format --dry-run --Werror cuda/*/*.cu cuda/*/*.cuh

cross: ## Check that every package builds for the other platforms (unoptimised, which is quicker)
	@for platform in $(filter-out $(shell $(GO) env GOOS)/$(shell $(GO) env GOARCH),$(PLATFORMS)); do \
		echo $$platform; GOOS=$${platform%/*} GOARCH=$${platform#*/} $(GO) build -gcflags='all=-N -l -dwarf=false' ./... || exit; \
	done

check-api: $(QRLAB) ## Fail if a recorded name or flag has gone or changed
	$(GO) run ./tools/apicheck $(QRLAB)

api: $(QRLAB) ## Record the exported names and the flags in api.txt
	$(GO) run ./tools/apicheck -write $(QRLAB)

dist: ## Build release archives for PLATFORMS in dist/
	GO='$(GO)' bash tools/dist.sh '$(or $(VERSION),devel)' $(PLATFORMS)

clean: ## Remove what make has built
	rm -rf bin build dist

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "  %-14s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

include notebooks/course.mk
include clib/bridge.mk

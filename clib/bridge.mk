# The C library and the Python package. Only these targets need a C compiler.

LIBRARY := build/lib/libqrlab.so
PYTHON ?= python3

.PHONY: lib wheel test-lib test-python lint-bridge test-bridge

lib: ## Build libqrlab.so and qrlab.h in build/lib (needs Linux and a C compiler)
	CGO_ENABLED=1 $(GO) build -buildmode=c-shared -o $(LIBRARY) \
		-ldflags '-s -extldflags "-Wl,-soname,libqrlab.so,--version-script=$(CURDIR)/clib/exports.map"' ./clib
	rm -f build/lib/libqrlab.h
	cp clib/qrlab.h build/lib/

wheel: lib ## Build the Python package in dist/
	mkdir -p dist && rm -f dist/qrlab-*.whl
	$(GO) run ./tools/wheel '$(VERSION)' $(LIBRARY) dist

test-lib: lib ## Link a C program with the library, and run it on the CPU and the simulator
	$(CC) -std=c99 -Wall -Wextra -Werror -Ibuild/lib -o build/lib-test clib/testdata/test.c -Lbuild/lib -lqrlab -lm -ldl '-Wl,-rpath,$$ORIGIN/lib'
	build/lib-test cpu
	bash tools/cudasim/run build/lib-test cuda

test-python: wheel ## Install the wheel in a new environment, and test it (PYTHON needs SciPy, torch and pytest)
	bash python/tests/run '$(PYTHON)' dist/qrlab-*.whl

lint-bridge: ## Run ruff and mypy, from PYTHON's environment, and golangci-lint on the cgo code
	CGO_ENABLED=1 golangci-lint run ./clib
	cd python && '$(PYTHON)' -m ruff check --no-cache . && '$(PYTHON)' -m ruff format --no-cache --check .
	cd python && '$(PYTHON)' -m mypy --cache-dir ../build/mypy qrlab
	cd python && '$(PYTHON)' -m ruff check --no-cache --config pyproject.toml ../tools/library_qr.py
	cd python && '$(PYTHON)' -m mypy --cache-dir ../build/mypy ../tools/library_qr.py

test-bridge: ## Run test-lib, test-python and lint-bridge, two at a time
	$(MAKE) -j2 --output-sync=target lint-bridge test-python test-lib

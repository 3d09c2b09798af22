# Each target sets up what it needs in a virtual environment.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
CMAKE_ARGS ?=
PINS ?=
SOURCES := pyproject.toml CMakeLists.txt $(shell find cpp python -name '*.?pp' -o -name '*.py')
INSTALL = $(BIN)/pip install --quiet

.PHONY: demo test lint sanitize macos matrix free-threaded aarch64 bench clean

demo: $(VENV)/installed
	$(BIN)/python -m bench.demo

test: $(VENV)/extra-test
	$(BIN)/pytest -n 2 --dist worksteal

lint: $(VENV)/extra-test $(VENV)/extra-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/clang-format --dry-run --Werror $(shell find cpp fuzz -name '*.?pp')

# The suite under AddressSanitizer and UndefinedBehaviorSanitizer, with GCC on Linux.
# CPython does not free everything at exit, so leaks are not reported. The slow tests that reach no
# other kernel are left out.
sanitize: $(VENV)/extra-test
	CXX=g++ $(INSTALL) --no-deps --upgrade --target build/sanitized -C install.strip=false \
		-C cmake.define.HYPERPART_SANITIZE=ON .
	PYTHONPATH=$(CURDIR)/build/sanitized ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 \
		LD_PRELOAD="$$(g++ -print-file-name=libasan.so) $$(g++ -print-file-name=libstdc++.so)" \
		$(BIN)/pytest -n 2 --dist worksteal --capture=sys \
		-k "not (released or libraries or shared_cases or test_plot or test_sklearn or test_docs \
		or test_shapes or test_affinity or minus_one or outliers or outline or landmarks or unrelated \
		or cmu_house or 1000-0.0005 or test_tables or hopkins or articulated or near_the_threshold \
		or faint or few_giant or 20-500-0.002) or many_names"

# Compiles every source for arm64 macOS 13, against Apple's headers. Nothing is linked or run.
macos: $(VENV)/extra-cross
	mkdir -p build/macos
	cat cpp/bindings/*.cpp > build/macos/bindings.cpp
	find build/macos cpp -name '*.cpp' -not -path 'cpp/bindings/*' | \
		xargs -P 2 -I {} sh -c '$(BIN)/python -m ziglang c++ -std=c++20 -O0 -g0 \
		-target aarch64-macos.13.0 -Wall -Wextra -Werror -Wno-unknown-pragmas -fopenmp-simd \
		-fno-sanitize=all -DHYPERPART_VERSION=\"0\" -Icpp $$0 -c {} -o build/macos/$$$$.o' \
		"$$($(BIN)/python -m pybind11 --includes | sed 's/-I/-isystem /g')"

# The other supported builds; docs/installing.md says what each needs.
STRICT := -DCMAKE_COMPILE_WARNING_AS_ERROR=ON
CLANG ?= clang++-16
FREE_THREADED ?= python3.14t
matrix:
	CXX=$(CLANG) CXXFLAGS=-stdlib=libc++ $(MAKE) test VENV=.venv-clang CMAKE_ARGS=$(STRICT)
	$(MAKE) test VENV=.venv-latest PYTHON=python3.15 \
		CMAKE_ARGS="$(STRICT) -DCMAKE_DISABLE_FIND_PACKAGE_OpenMP=ON"

# polars and the other hypergraph libraries have no wheels for this build.
free-threaded:
	$(MAKE) .venv-free/extra-plot,sklearn,tables VENV=.venv-free PYTHON=$(FREE_THREADED) \
		PINS="pytest pytest-xdist hypothesis jsonschema networkx pandas"
	.venv-free/bin/pytest -n 2 --dist worksteal --ignore tests/hypergraph/test_tables.py -k "not libraries"

aarch64: $(VENV)/extra-cross
	PYTHON=$(BIN)/python .ci/aarch64

bench: $(VENV)/extra-bench
	$(BIN)/python -m bench

clean:
	rm -rf .venv .venv-* build dist

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: $(SOURCES) | $(BIN)/pip
	CMAKE_ARGS="$(CMAKE_ARGS)" $(INSTALL) . $(PINS)
	touch $@

# The name matches the copy just installed, so only the extra's packages are fetched.
$(VENV)/extra-%: $(VENV)/installed
	$(INSTALL) "hyperpart[$*]" $(PINS)
	touch $@

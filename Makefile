# Each target sets up what it needs in a virtual environment.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
CMAKE_ARGS ?=
PINS ?=
SOURCES := pyproject.toml CMakeLists.txt $(shell find cpp python -name '*.?pp' -o -name '*.py')
INSTALL = $(BIN)/pip install --quiet

.PHONY: demo test lint sanitize matrix bench clean

demo: $(VENV)/installed
	$(BIN)/python -m bench.demo

test: $(VENV)/extra-test
	$(BIN)/pytest -n 2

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
		$(BIN)/pytest -n 2 --capture=sys \
		-k "not (released or libraries or shared_cases or test_plot or test_sklearn or test_docs)"

# The other supported builds. Clang needs its OpenMP runtime (libomp-dev on Debian).
matrix:
	CXX=clang++ $(MAKE) test VENV=.venv-clang CMAKE_ARGS=-DCMAKE_COMPILE_WARNING_AS_ERROR=ON
	$(MAKE) test VENV=.venv-oldest PINS="numpy==2.0.0 scipy==1.17.0" \
		CMAKE_ARGS="-DCMAKE_COMPILE_WARNING_AS_ERROR=ON -DCMAKE_DISABLE_FIND_PACKAGE_OpenMP=ON"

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

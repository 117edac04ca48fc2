# Short names for the usual jobs; CMake does the building. See docs/reference/building.md.

BUILD ?= build
SANITIZE_BUILD ?= build-sanitize
THREADS_BUILD ?= build-threads
UNMERGED_BUILD ?= build-unmerged
FUZZ_BUILD ?= build-fuzz
AARCH64_BUILD ?= build-aarch64
FUZZ_SECONDS ?= 60
VENV ?= .venv
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
FASHION ?= /usr/share/datasets/fashion-mnist
CMAKE_FLAGS ?=
FIT_FLAGS ?=

BUILD_PACKAGES := g++ cmake ninja-build libhwy-dev libtbb-dev libfmt-dev libeigen3-dev \
  libarchive-dev zlib1g-dev libicu-dev libcsv-dev libcli11-dev nlohmann-json3-dev \
  libprotozero-dev libgtest-dev libgmock-dev librapidcheck-dev
PYTHON_PACKAGES := python3 python3-venv python3-dev
TEST_PACKAGES := clang libsvm-tools locales time
LINT_PACKAGES := clang-format clang-tidy
CLUSTER_PACKAGES := iproute2 nftables
FIRMWARE_PACKAGES := gcc-arm-none-eabi libnewlib-arm-none-eabi qemu-system-arm
FUZZ_PACKAGES := clang libclang-rt-dev

CODE := include src compat cli python examples tests fuzz bench
SOURCES = $(shell find $(CODE) -name '*.cpp' -o -name '*.c')
HEADERS = $(shell find $(CODE) -name '*.h')
# clang-tidy cannot parse today's CUDA headers, so these are only formatted.
CUDA_SOURCES = $(shell find $(CODE) -name '*.cu' -o -name '*.cuh')
# The Python tests that pass the most kinds of object to the bindings.
BINDING_TESTS := $(patsubst %,tests/python/test_%.py,against_sklearn dask extreme_values failed_fits \
  feature_maps inputs kernel_functions kernel_objects machines margins mercer persistence \
  table_model tuned)
CONFIGURE = cmake -S . -G Ninja --log-level=WARNING \
  $(if $(shell command -v ccache),-DCMAKE_CXX_COMPILER_LAUNCHER=ccache) $(CMAKE_FLAGS)

CTEST = ctest --parallel $(JOBS) --output-on-failure --no-tests=error --test-dir
PYTEST = $(VENV)/bin/pytest -q --numprocesses $(JOBS)

.PHONY: build configure python configure-python test run wheel lint format sanitize fuzz clean \
  build-packages run-table run-fashion data-file test-aarch64 test-gpu gpu-bundle gpu-folder \
  check-all check-threads check-bindings check-cluster check-unmerged check-wheel check-firmware \
  sanitize-build
.NOTPARALLEL:

build: configure
	cmake --build $(BUILD) --parallel $(JOBS)

configure:
	$(CONFIGURE) -B $(BUILD) -DGRAMIAN_BUILD_PYTHON=OFF

python: configure-python
	cmake --build $(BUILD) --parallel $(JOBS)

configure-python: build-packages $(VENV)/installed
	$(CONFIGURE) -B $(BUILD) -DGRAMIAN_BUILD_PYTHON=ON \
	  -DPython_EXECUTABLE=$(abspath $(VENV))/bin/python

test: python
	@scripts/need-packages $(TEST_PACKAGES)
	$(CTEST) $(BUILD)
	GRAMIAN_BUILD=$(abspath $(BUILD)) PYTHONPATH=$(abspath $(BUILD))/python $(PYTEST)

run: $(if $(DATA)$(filter command,$(origin TARGET)),run-table,run-fashion)

# The shell reads DATA and TARGET from its environment, so they may hold spaces and quotes.
run-table: data-file build-packages configure
	cmake --build $(BUILD) --parallel $(JOBS) --target gramian_program
	@mkdir -p $(BUILD)/run
	@name=$$(basename -- "$$DATA"); name="$(BUILD)/run/$${name%.*}"; \
	  $(BUILD)/bin/gramian fit $(if $(value TARGET),--target "$$TARGET") $(FIT_FLAGS) \
	  --output "$$name.model" --report "$$name.html" -- "$$DATA"

data-file:
	@test -r "$$DATA" || { echo "Cannot read DATA='$$DATA'. Usage: make run DATA=my.csv TARGET=label" >&2; exit 1; }

run-fashion: build-packages configure
	@test -d $(FASHION) || scripts/need-packages dataset-fashion-mnist
	cmake --build $(BUILD) --parallel $(JOBS) --target fashion_mnist
	$(BUILD)/bin/fashion_mnist $(FASHION)

test-aarch64:
	JOBS=$(JOBS) scripts/test-aarch64 $(AARCH64_BUILD)

test-gpu: gpu-folder
	$(MAKE) -C $(BUILD)/gramian-gpu test-gpu

gpu-bundle: gpu-folder
	mkdir -p dist
	tar -C $(BUILD) --exclude gramian-gpu/work -cJf dist/gramian-gpu.tar.xz gramian-gpu

gpu-folder: build-packages
	@test -n "$(DATA)" || { echo "Name the folder of the workloads: make $(MAKECMDGOALS) DATA=..."; exit 1; }
	@test -d $(FASHION) || scripts/need-packages dataset-fashion-mnist
	$(CONFIGURE) -B $(BUILD)
	cmake --build $(BUILD) --parallel $(JOBS) --target gramian_device_tests gpu_bench
	scripts/make-gpu-folder $(BUILD) $(DATA) $(FASHION)

wheel: build-packages $(VENV)/installed
	scripts/make-wheel $(VENV) $(BUILD)/wheel

lint: configure-python
	@scripts/need-packages $(LINT_PACKAGES)
	@echo clang-format; clang-format --dry-run --Werror $(SOURCES) $(HEADERS) $(CUDA_SOURCES)
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/ruff check
	$(VENV)/bin/mypy
	@echo clang-tidy; scripts/tidy $(BUILD) $(JOBS) $(SOURCES)

format: $(VENV)/installed
	@scripts/need-packages clang-format
	@clang-format -i $(SOURCES) $(HEADERS) $(CUDA_SOURCES)
	$(VENV)/bin/ruff format

sanitize-build: build-packages
	$(CONFIGURE) -B $(SANITIZE_BUILD) -DCMAKE_BUILD_TYPE=Debug -DGRAMIAN_SANITIZE=ON \
	  -DGRAMIAN_BUILD_EXAMPLES=OFF -DGRAMIAN_BUILD_PYTHON=OFF
	cmake --build $(SANITIZE_BUILD) --parallel $(JOBS)

# Python cannot load a sanitized libsvm.so.4, so here the C client under ctest covers it.
sanitize: sanitize-build $(VENV)/installed
	@scripts/need-packages $(TEST_PACKAGES)
	$(CTEST) $(SANITIZE_BUILD)
	GRAMIAN_BUILD=$(abspath $(SANITIZE_BUILD)) $(PYTEST) -m 'not long_fit' tests/tools

# A finding aborts, so that it cannot pass for the exit status 1 of a rejected input.
sanitize: export ASAN_OPTIONS = abort_on_error=1
sanitize check-bindings: export UBSAN_OPTIONS = abort_on_error=1:print_stacktrace=1

# The checks that are too slow for CI, or too rarely of use.
check-all: check-unmerged check-threads check-bindings check-cluster check-wheel check-firmware \
  test-aarch64 fuzz

# A folder that is compiled as one unit hides an #include that one of its files lacks.
check-unmerged: build-packages $(VENV)/installed
	$(CONFIGURE) -B $(UNMERGED_BUILD) -DGRAMIAN_UNITY=OFF -DCMAKE_BUILD_TYPE=None -DGRAMIAN_CUDA=OFF \
	  -DGRAMIAN_BUILD_PYTHON=ON -DPython_EXECUTABLE=$(abspath $(VENV))/bin/python
	cmake --build $(UNMERGED_BUILD) --parallel $(JOBS)

# A forked child cannot join its parent's threads, which would be reported as leaks.
check-threads: build-packages
	$(CONFIGURE) -B $(THREADS_BUILD) -DCMAKE_BUILD_TYPE=Debug -DGRAMIAN_SANITIZE_THREADS=ON
	cmake --build $(THREADS_BUILD) --parallel $(JOBS) --target gramian_tests
	TSAN_OPTIONS=halt_on_error=1:report_thread_leaks=0 $(CTEST) $(THREADS_BUILD) --tests-regex unit

# Python itself is not instrumented, so the sanitizer is loaded first, and Python's leaks are ignored.
check-bindings: build-packages $(VENV)/installed
	$(CONFIGURE) -B $(SANITIZE_BUILD) -DCMAKE_BUILD_TYPE=Debug -DGRAMIAN_SANITIZE=ON \
	  -DGRAMIAN_BUILD_PYTHON=ON -DPython_EXECUTABLE=$(abspath $(VENV))/bin/python
	cmake --build $(SANITIZE_BUILD) --parallel $(JOBS) --target _core gramian_program
	LD_PRELOAD="$$(c++ -print-file-name=libasan.so) $$(c++ -print-file-name=libstdc++.so)" \
	  ASAN_OPTIONS=abort_on_error=1:detect_leaks=0 GRAMIAN_BUILD=$(abspath $(SANITIZE_BUILD)) \
	  PYTHONPATH=$(abspath $(SANITIZE_BUILD))/python $(PYTEST) $(BINDING_TESTS)

# Only root can make network namespaces. For other users these tests are skipped.
check-cluster: configure-python
	@scripts/need-packages $(CLUSTER_PACKAGES)
	cmake --build $(BUILD) --parallel $(JOBS) --target _core
	PYTHONPATH=$(abspath $(BUILD))/python $(PYTEST) tests/cluster/check_hosts.py

# Runs the self-tests of exported models on emulated Cortex-M processors.
check-firmware: configure-python
	@scripts/need-packages $(FIRMWARE_PACKAGES)
	cmake --build $(BUILD) --parallel $(JOBS) --target _core
	PYTHONPATH=$(abspath $(BUILD))/python $(PYTEST) tests/firmware/check_cortex_m.py

check-wheel: wheel
	scripts/check-wheel

fuzz: build-packages
	@scripts/need-packages $(FUZZ_PACKAGES)
	CC=clang CXX=clang++ $(CONFIGURE) -B $(FUZZ_BUILD) -DCMAKE_BUILD_TYPE=Debug -DGRAMIAN_FUZZ=ON \
	  -DGRAMIAN_BUILD_TESTS=OFF -DGRAMIAN_BUILD_TOOLS=OFF -DGRAMIAN_BUILD_LIBSVM=OFF \
	  -DGRAMIAN_BUILD_EXAMPLES=OFF -DGRAMIAN_BUILD_PROGRAM=OFF
	cmake --build $(FUZZ_BUILD) --parallel $(JOBS)
	JOBS=$(JOBS) fuzz/run $(FUZZ_BUILD) $(FUZZ_SECONDS)

clean:
	rm -rf $(BUILD) $(SANITIZE_BUILD) $(THREADS_BUILD) $(UNMERGED_BUILD) $(FUZZ_BUILD) \
	  $(AARCH64_BUILD) dist

build-packages:
	@scripts/need-packages $(BUILD_PACKAGES)

$(VENV)/installed: requirements-dev.txt | build-packages
	@scripts/need-packages $(PYTHON_PACKAGES)
	python3 -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check -r requirements-dev.txt
	touch $@

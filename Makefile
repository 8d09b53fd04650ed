PYTHON ?= python3
VENV ?= .venv
# The release that the documented figures were measured with.
TORCH ?= torch==2.13.0
DATA ?= ../shared/data
ROLLOUTS ?= $(DATA)
BIN := $(VENV)/bin
# These tests play in real time, so they do not run beside those that train.
REAL_TIME := tests/ros tests/doctor tests/bench tests/demo tests/docs
# A file's tests stay together, and the files keep the order that tests/conftest.py gives them.
BY_FILE := --dist loadfile --no-loadscope-reorder
# Without cached bytecode, each test process would compile torch again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo check test setup msgs lint reference models benchmark

demo: $(VENV)/.demo
	$(BIN)/headway demo

check: lint
	OMP_NUM_THREADS=1 $(BIN)/pytest -m 'not slow' --numprocesses 2 --dist worksteal

test: setup msgs
	OMP_NUM_THREADS=1 $(BIN)/pytest $(REAL_TIME:%=--ignore %) --numprocesses 2 $(BY_FILE)
	OMP_NUM_THREADS=1 $(BIN)/pytest $(REAL_TIME) --numprocesses 4 $(BY_FILE)

setup: $(VENV)/.setup

msgs: $(VENV)/.msgs

reference: setup
	$(BIN)/python -m headway.ros.tools.reference > docs/reference.md

lint: setup
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	MYPYPATH=$(VENV)/stubs $(BIN)/mypy
	$(BIN)/lint-imports

models: setup
	$(BIN)/python -m models.remake
	$(BIN)/python -m tests.pinned.test_readings
	rm -f docs/demo.png
	$(BIN)/headway demo --out docs/demo.png

benchmark: setup msgs
	$(BIN)/python -m benchmarks.seeds real $(DATA) $(ROLLOUTS) --alone --sets peg mint book cube
	$(BIN)/python -m benchmarks.seeds real.refining $(DATA) $(ROLLOUTS)
	$(BIN)/python -m benchmarks.seeds real.memory $(ROLLOUTS)
	$(BIN)/python -m benchmarks.seeds real.subgoal_times $(DATA)
	$(BIN)/python -m benchmarks.seeds resume
	$(BIN)/python -m benchmarks.real $(DATA) $(ROLLOUTS)
	$(BIN)/python -m benchmarks.real $(DATA) $(ROLLOUTS) --alone --sets peg mint book cube --no-segmenter
	$(BIN)/python -m benchmarks.real $(DATA) --alone --sets cube --clicks
	$(BIN)/python -m benchmarks.real $(ROLLOUTS) --alone --sets peg --failures 7 --unmarked
	$(BIN)/python -m benchmarks.real $(ROLLOUTS) --alone --sets mint --failures 10 --unmarked
	$(BIN)/python -m benchmarks.real.ablation $(DATA) $(ROLLOUTS)
	$(BIN)/python -m benchmarks.real.segmenter $(DATA) $(ROLLOUTS)
	$(BIN)/python -m benchmarks.real.cameras $(DATA) $(ROLLOUTS) --most 5
	$(BIN)/python -m benchmarks.real.refining_cost $(DATA)
	$(BIN)/python -m benchmarks.real.new_setup $(ROLLOUTS)
	$(BIN)/python -m benchmarks.lab --ablate
	$(BIN)/python -m benchmarks.teachers $(ROLLOUTS) --sets peg
	test -d bundles/cube || $(BIN)/headway train $(DATA)/cube/demos --out bundles/cube
	$(BIN)/headway bench bundles/cube $(DATA)/cube/runs
	test -d bundles/three || $(BIN)/python -m benchmarks.cameras bundles/three
	$(BIN)/headway bench bundles/three --no-peers
	$(BIN)/python benchmarks/live.py bundles/cube $(DATA)/cube/runs
	$(BIN)/python -m benchmarks.soak
	$(BIN)/python -m benchmarks.instructions test
	$(BIN)/python -m benchmarks.policies.vector
	$(BIN)/python -m benchmarks.policies.coverage
	$(BIN)/python -m benchmarks.policies.real bundles/cube $(DATA)/cube/runs
	$(BIN)/python -m benchmarks.proposals $(DATA)/dishwasher/demos $(DATA)/dishwasher/runs --simulated long

$(VENV)/.msgs: $(wildcard ros2_ws/src/headway_msgs/*/*) | $(VENV)/.setup
	ros2_ws/build_with_wheels.sh $(VENV)
	touch $@

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.demo: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[ros]'
	touch $@

# mypy checks our calls against TensorRT's signatures, whose stubs have two errors of syntax.
$(VENV)/.setup: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --no-compile '$(TORCH)' --editable '.[ros,train,teach,sim,ray,hdf5,zarr,dev]'
	$(BIN)/pip install --quiet --no-deps --upgrade --target $(VENV)/stubs tensorrt-stubs==10.13.0.35.1
	sed -i 's/ in: list/ in_: list/; s/None, channel_axis: int)/None, channel_axis: int = ...)/' \
		$(VENV)/stubs/tensorrt_bindings/tensorrt.pyi
	touch $@ $(VENV)/.demo

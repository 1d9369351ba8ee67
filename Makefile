# A thin cover over CMakePresets.json, which also installs missing Debian or Ubuntu packages.
#
#   make                          builds build/bin/warpfuse
#   make demo [IMAGE=photo.jpg]   fits a picture, and writes the model and its rendering into demo/
#   make test                     builds and runs the tests, those of the Python package too
#   make install [PREFIX=folder]  makes a folder that can be moved to another machine
#   make wheel [PYTHON=python3]   builds a self-contained wheel into dist/
#   make test-wheel               installs that wheel, and runs the Python tests on it
#   make test-clients             trains nerfstudio's fields through the Python package, and runs KaTrain's engine

PREFIX ?= /usr/local
PACKAGES := cmake g++ ninja-build pkgconf python3 \
            libcli11-dev libfmt-dev libhwy-dev libjpeg-dev libopenexr-dev libpng-dev libstb-dev libxxhash-dev \
            nlohmann-json3-dev zlib1g-dev libgmock-dev libgtest-dev librapidcheck-dev
# Mesa's software driver runs the GLSL that decodes textures, and Open MPI trains spiking networks in two processes.
TEST_PACKAGES := libegl1 libegl-mesa0 libgl1-mesa-dri openmpi-bin
WARPFUSE := build/bin/warpfuse
VENV := $(CURDIR)/build/venv

# Quotes a path for the shell, which does not expand the ~ in PREFIX=~/tools.
path = "$(if $(filter ~/%,$(firstword $1)),$(HOME)/$(subst ~/,,$1),$1)"

.PHONY: all packages python-packages with-python demo test install wheel test-wheel test-clients clean
.NOTPARALLEL:

all: build/build.ninja
	cmake --build --preset default

packages:
	@scripts/install-packages.sh $(PACKAGES)

build/build.ninja: CMakePresets.json | packages
	cmake --preset default

demo: all
	@mkdir -p demo
	$(if $(IMAGE),,$(WARPFUSE) field draw --output demo/original.png)
	$(WARPFUSE) field fit $(call path,$(or $(IMAGE),demo/original.png)) --output demo/model.safetensors
	$(WARPFUSE) field render demo/model.safetensors --output demo/fitted.png

python-packages:
	@scripts/install-packages.sh python3-dev python3-venv

with-python: build/build.ninja python-packages
	scripts/test-python.sh "$(VENV)"
	cmake --preset default -DWARPFUSE_BUILD_PYTHON=ON -DPython_EXECUTABLE="$(VENV)/bin/python"

test: with-python
	@scripts/install-packages.sh $(TEST_PACKAGES)
	cmake --build --preset tests
	ctest --preset default

wheel: packages python-packages
	scripts/build-wheel.sh

test-wheel: with-python
	rm -rf build/wheel && PYTHON="$(VENV)/bin/python" scripts/build-wheel.sh
	"$(VENV)/bin/pip" install --no-deps --no-index --find-links dist --target build/wheel warpfuse
	PYTHONPATH="$(CURDIR)/build/wheel" build/wheel/bin/warpfuse info
	PYTHONPATH="$(CURDIR)/build/wheel" "$(VENV)/bin/python" -m pytest -q

test-clients: with-python
	cmake --build build --target _native warpfuse
	"$(VENV)/bin/pip" install --quiet tensorboard
	"$(VENV)/bin/pip" install --quiet --no-deps --requirement tests/clients/requirements.txt
	PYTHONPATH=build/python "$(VENV)/bin/python" -m pytest -q -s tests/clients

install: all
	cmake --install build --prefix $(call path,$(PREFIX))

clean:
	rm -rf build demo dist

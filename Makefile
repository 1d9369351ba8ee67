# A thin cover over CMakePresets.json, which also installs missing Debian or Ubuntu packages.
#
#   make                          builds build/bin/warpfuse
#   make demo [IMAGE=photo.jpg]   fits a picture, and writes the model and its rendering into demo/
#   make test                     builds and runs the tests
#   make install [PREFIX=folder]  makes a folder that can be moved to another machine

PREFIX ?= /usr/local
PACKAGES := cmake g++ ninja-build pkgconf python3 \
            libcli11-dev libfmt-dev libhwy-dev libjpeg-dev libopenexr-dev libpng-dev libstb-dev libxxhash-dev \
            nlohmann-json3-dev libgmock-dev libgtest-dev librapidcheck-dev
WARPFUSE := build/bin/warpfuse

# Quotes a path for the shell, which does not expand the ~ in PREFIX=~/tools.
path = "$(if $(filter ~/%,$(firstword $1)),$(HOME)/$(subst ~/,,$1),$1)"

.PHONY: all packages demo test install clean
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

test: build/build.ninja
	cmake --build --preset tests
	ctest --preset default

install: all
	cmake --install build --prefix $(call path,$(PREFIX))

clean:
	rm -rf build demo

# The C library: the part of the root Makefile that installs and tests it.

PREFIX ?= /usr/local

# The tests and examples are built against a real install, with the flags that pkg-config gives.
STAGE := target/c
n4m_flags = $$(PKG_CONFIG_PATH=$(STAGE)/lib/pkgconfig \
	pkg-config --define-variable=prefix=$(STAGE) $(1) --cflags --libs n4m)
STRICT := -O2 -g -Wall -Wextra -Wpedantic -Werror
LINK := -Wl,-rpath,'$$ORIGIN/../lib' -lm -pthread
C_SOURCES := $(wildcard n4m-capi/tests/c/*.c examples/c/*.c)
C_PROGRAMS := $(addprefix $(STAGE)/bin/,$(basename $(notdir $(C_SOURCES))))
vpath %.c n4m-capi/tests/c examples/c benchmarks/interfaces

.PHONY: install-c stage-c headers test-c valgrind

install-c:
	n4m-capi/install.sh "$(PREFIX)"

stage-c:
	DESTDIR= n4m-capi/install.sh $(STAGE)
	mkdir -p $(STAGE)/bin

# `cargo test` fails when the committed headers differ from these.
headers:
	N4M_WRITE_HEADERS=1 cargo test --workspace --exclude n4m-python --test headers

$(STAGE)/bin/%: %.c stage-c
	$(CC) -std=c11 $(STRICT) $< -o $@ $(n4m_flags) $(LINK)

$(STAGE)/bin/layout-c++: layout.c stage-c
	$(CXX) -std=c++17 $(STRICT) -x c++ $< -o $@ $(n4m_flags) $(LINK)

$(STAGE)/bin/selection-static: selection.c stage-c
	$(CC) -std=c11 $(STRICT) -static $< -o $@ $(call n4m_flags,--static)

test-c: $(C_PROGRAMS) $(STAGE)/bin/layout-c++ $(STAGE)/bin/selection-static
	set -e; for program in $^; do $$program; done
	n4m-capi/tests/exports.sh $(STAGE)

# Idle worker threads are still alive at exit, so only certain leaks count.
valgrind: $(C_PROGRAMS)
	set -e; for program in $^; do \
		valgrind --quiet --error-exitcode=1 --leak-check=full \
			--show-leak-kinds=definite,indirect --errors-for-leak-kinds=definite,indirect $$program; \
	done

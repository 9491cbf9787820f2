# The C library: the part of the root Makefile that installs and tests it.

PREFIX ?= /usr/local

# The tests and examples are built against a real install.
STAGE := target/c
STRICT := -O2 -g -Wall -Wextra -Wpedantic -Werror
LINK := -Wl,-rpath,'$$ORIGIN/../lib' -lm -pthread
PKG_CONFIG := PKG_CONFIG_PATH=$(STAGE)/lib/pkgconfig pkg-config --define-variable=prefix=$(STAGE)
C_SOURCES := $(wildcard n4m-capi/tests/c/*.c examples/c/*.c) manual.c
C_PROGRAMS := $(addprefix $(STAGE)/bin/,$(basename $(notdir $(C_SOURCES))))
vpath %.c n4m-capi/tests/c examples/c benchmarks/native

.PHONY: install-c stage-c headers test-c test-c-linking valgrind

install-c:
	n4m-capi/install.sh "$(PREFIX)"

stage-c:
	DESTDIR= n4m-capi/install.sh $(STAGE)
	mkdir -p $(STAGE)/bin

# `cargo test` fails when the committed headers differ from these.
headers:
	N4M_WRITE_HEADERS=1 $(CARGO_TEST) --test headers

c_program = @$(CC) -std=c11 $(STRICT) $(1) -o $@ -I$(STAGE)/include -L$(STAGE)/lib -ln4m $(LINK)

$(STAGE)/bin/%: %.c stage-c
	$(call c_program,$<)

# The examples of the page are one program.
$(STAGE)/bin/manual: docs/c-api.md stage-c
	@awk '/^```/ { inside = $$0 == "```c"; next } inside' $< > $@.c
	$(call c_program,$@.c)

test-c: $(C_PROGRAMS)
	@set -e; for program in $^; do $$program; done
	@n4m-capi/tests/exports.sh $(STAGE)

# As C++ and statically, with the flags of pkg-config.
test-c-linking: stage-c
	$(CXX) -std=c++17 $(STRICT) -x c++ n4m-capi/tests/c/layout.c -o $(STAGE)/bin/c++ \
		$$($(PKG_CONFIG) --cflags --libs n4m) $(LINK)
	$(STAGE)/bin/c++
	$(CC) -std=c11 $(STRICT) -static n4m-capi/tests/c/selection.c \
		-o $(STAGE)/bin/static $$($(PKG_CONFIG) --static --cflags --libs n4m)
	$(STAGE)/bin/static

# Idle worker threads are still alive at exit, so only certain leaks count.
valgrind: $(C_PROGRAMS)
	set -e; for program in $^; do \
		N4M_TEST_BRIEFLY=1 valgrind --quiet --error-exitcode=1 --leak-check=full \
			--show-leak-kinds=definite,indirect --errors-for-leak-kinds=definite,indirect $$program; \
	done

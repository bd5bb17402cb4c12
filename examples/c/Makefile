# Where the checkout of lma is.
LMA ?= ../..

CARGO ?= cargo
CFLAGS ?= -O2 -g -Wall -Wextra -pedantic
LDLIBS = -lpthread -ldl -lm

LIBRARY = target/release/liblma_gc.a
HEADER = src/lisp_types.h
SOURCES = $(wildcard src/*.c)
GENERATOR = $(CARGO) run --quiet --manifest-path header/Cargo.toml \
	--target-dir target --

lisp: $(SOURCES) src/vm.h $(HEADER) $(LIBRARY)
	$(CC) -std=c11 -Itarget/lma/lma-gc/include $(CPPFLAGS) $(CFLAGS) \
		$(LDFLAGS) -o $@ $(SOURCES) $(LIBRARY) $(LDLIBS)

# Cargo knows whether the library is up to date, so it is always asked.
$(LIBRARY): link-lma
	$(CARGO) rustc --manifest-path target/lma/Cargo.toml --target-dir target \
		-p lma-gc --release --features capi --crate-type staticlib,cdylib

$(HEADER): | link-lma
	$(GENERATOR) write $@

header: link-lma
	$(GENERATOR) write $(HEADER)

check-header: link-lma
	$(GENERATOR) check $(HEADER)

check: check-header lisp
	sh scripts/check.sh

# A Cargo manifest cannot read a variable, but it can follow a link.
link-lma:
	@test -f "$(LMA)/lma-gc/Cargo.toml" || { \
		echo "lma is not in $(LMA); run make LMA=/path/to/lma" >&2; \
		exit 1; }
	@mkdir -p target
	@ln -sfn "$$(cd "$(LMA)" && pwd)" target/lma

clean:
	rm -rf lisp target

.PHONY: header check-header check link-lma clean

#!/usr/bin/env bash
# Builds the C library and installs it under the prefix $1, or under $DESTDIR$1 for a package.
set -euo pipefail

prefix=$(realpath --canonicalize-missing --no-symlinks "$1")
root=${DESTDIR:-}$prefix
here=$(dirname "$0")
built=${CARGO_TARGET_DIR:-$here/../target}/release

cargo build --release --manifest-path "$here/Cargo.toml"
version=$(cargo pkgid --manifest-path "$here/Cargo.toml")

install -D -m 644 -t "$root/include/n4m" "$here"/include/n4m/*.h
install -D -m 644 -t "$root/share/doc/n4m" "$here/../LICENSE" "$here/../n4m-core/NOTICE"
install -D -m 644 "$built/libn4m.a" "$root/lib/libn4m.a"
install -D -m 755 "$built/libn4m.so" "$root/lib/libn4m.so.2"
ln -sf libn4m.so.2 "$root/lib/libn4m.so"
install -D -m 644 /dev/stdin "$root/lib/pkgconfig/n4m.pc" <<END
prefix=${prefix// /\\ }
libdir=\${prefix}/lib
includedir=\${prefix}/include

Name: n4m
Description: An ask/tell hyperparameter optimizer, with selection of PLS-family models
Version: ${version##*[#@]}
Cflags: -I\${includedir}
Libs: -L\${libdir} -ln4m
Libs.private: -lm -ldl -lpthread
END

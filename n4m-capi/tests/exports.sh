#!/usr/bin/env bash
# The library that is installed under $1 has its SONAME, and exports just what its headers declare.
set -euo pipefail

library=$1/lib/libn4m.so
diff <(echo libn4m.so.2) <(objdump -p "$library" | awk '$1 == "SONAME" { print $2 }')
diff <(grep -ohP '\bn4m_\w+(?=\()' "$1"/include/n4m/*.h | sort) \
    <(nm --dynamic --defined-only --format=just-symbols "$library" | sort)
echo "exports: 2 passed, 0 failed"

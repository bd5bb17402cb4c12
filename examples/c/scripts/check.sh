#!/bin/sh
# Runs each script, also with a collection at every safepoint, and compares
# what it prints with its .out file.
set -eu
cd "$(dirname "$0")"

# quota.lisp makes several times as much garbage as this.
quota=4000000

for script in *.lisp; do
    for stress in "" --stress; do
        echo "$script" $stress
        { ../lisp --quota $quota $stress "$script" 2>&1 || echo "exit status $?"; } |
            diff -u "${script%.lisp}.out" -
    done
done

// RUN: %cc -### -c --explain --print-kernel=ptx %s 2>&1 | FileCheck %s --check-prefix=OURS
// OURS: "-load" "{{.*}}/lib/libparloop-plugin.so"
// OURS-SAME: "-plugin-arg-parloop" "explain" "-plugin-arg-parloop" "print-kernel=ptx"

// RUN: echo '--explain -c "--print-kernel=ptx"' > %t.rsp
// RUN: %cc -### @%t.rsp %s 2>&1 | FileCheck %s --check-prefix=OURS

// Clang's own long options, and the values of its options, are not ours.
// RUN: %cc -### --std=c11 -Xlinker --quiet -o --explain %s 2>&1 \
// RUN:   | FileCheck %s --check-prefix=CLANGS --implicit-check-not=plugin-arg-parloop
// CLANGS: "--std=c11"
// CLANGS: "-o" "--explain" {{.*}} "--quiet"

// An option that lacks its value must not swallow one that we add.
// RUN: not %cc -### %s -o 2>&1 | FileCheck %s --check-prefix=MISSING
// MISSING: argument to '-o' is missing

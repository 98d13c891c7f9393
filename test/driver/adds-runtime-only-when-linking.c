// DEFINE: %{links} = 2>&1 | FileCheck %s --check-prefix=LINK --implicit-check-not=warning:
// DEFINE: %{does-not} = 2>&1 | FileCheck %s --implicit-check-not=libparloop.so --implicit-check-not=warning:
// LINK: "[[LIB:[^"]*]]/libparloop.so" "--pop-state" "-rpath" "[[LIB]]"
// CHECK: clang version

// RUN: touch %t.o %t.s %t.h
// RUN: %cc -### %s %{links}
// RUN: %cxx -### --explain %t.o %{links}
// RUN: %cc -### -shared -fPIC -MD %s %{links}
// RUN: %cc -### -x c - %{links}
// RUN: %cc -### -- %s %{links}

// RUN: %cc -### -c %s %{does-not}
// RUN: %cc -### -S %s %{does-not}
// RUN: %cc -### -E %s %{does-not}
// RUN: %cc -### -MM %s %{does-not}
// RUN: %cc -### -fsyntax-only %s %{does-not}
// RUN: %cc -### -c --explain %t.s %{does-not}
// RUN: %cc -### %t.h %{does-not}
// RUN: %cc -### -x c-header %s %{does-not}
// RUN: %cc -### -r %t.o %{does-not}
// RUN: %cc -v %{does-not}

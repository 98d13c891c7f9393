CompileFlags:
  Add: [-Wno-unknown-attributes]
  Remove: [--explain, --print-kernel*, --require-parallel, --quiet, --strict-fp, --targets=*, --math=*]

CompileFlags:
  Add: [-Wno-unknown-attributes]
  Remove: [--explain, --print-kernel*, --require-parallel, --mark=*, --suggest, --quiet, --strict-fp, --targets=*, --math=*]

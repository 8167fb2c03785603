// The C++ grammar's package is 50 MB and has an install script, so only its WebAssembly build and licence are shipped.
import { cpSync } from 'node:fs';

const from = (name) => new URL(`../node_modules/tree-sitter-cpp/${name}`, import.meta.url);
const to = (name) => new URL(`../dist/analyzer/native/${name}`, import.meta.url);

cpSync(from('tree-sitter-cpp.wasm'), to('tree-sitter-cpp.wasm'));
cpSync(from('LICENSE'), to('tree-sitter-cpp.LICENSE'));

// Stand-ins are data, which the compiler does not touch.
const standIns = (root) => new URL(`../${root}analyzer/models/stand-ins`, import.meta.url);
cpSync(standIns(''), standIns('dist/'), { recursive: true });

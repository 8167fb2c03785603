// Saves the bytecode that analyzer/compiler.ts loads, unless it is there for this Node and this compiler.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { bytecodeFile, runCompilerScript } from '../dist/analyzer/compiler.js';

/** V8 compiles a function when it is first called. These have the parser meet the syntax of a typical server. */
const SAMPLES = ['scheduler', 'analyzer/models/stand-ins'].map((folder) => join(import.meta.dirname, '..', folder));

if (!existsSync(bytecodeFile())) {
  const script = runCompilerScript();
  const { lowerOrRefuse } = await import('../dist/analyzer/lower/index.js');
  for (const folder of SAMPLES) {
    for (const name of readdirSync(folder).filter((name) => /\.[jt]s$/.test(name)))
      lowerOrRefuse(name, readFileSync(join(folder, name), 'utf8'));
  }
  await writeFileAtomic(bytecodeFile(), script.createCachedData());
}

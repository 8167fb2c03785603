import './ensure-built.js';

// npm runs scripts in the package's root, but paths are meant from where the user typed them.
process.chdir(process.env.INIT_CWD ?? '.');
await import('../dist/bundle/main.js');

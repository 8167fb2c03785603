// The entry for `node --require ehp-scan/register`, on a Node that can require ES modules. `--import` makes Node start
// a CommonJS script from a promise callback, which reorders its first ticks and promises; this does not.
import threads = require('node:worker_threads');

// Node also runs this on the thread of a program's module hooks, where an ES module cannot be required.
if (threads.isMainThread) require('./install-now.js');

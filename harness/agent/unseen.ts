// Two kinds of finding stand at a line that no input runs. The built-in that does their work says when it does.
import { apply, replace, wrap, type Method } from '../../runtime/patch.js';
import { DOCUMENT_START } from './protocol.js';
import { trip } from './tripwire.js';

/** A body parser is reported where its limit is written. It has run when a document of the prober's is parsed. */
export function watchParsing(): void {
  wrap(JSON, 'parse', (parse, receiver, args) => {
    if (String(args[0]).startsWith(DOCUMENT_START)) trip();
    return apply(parse, receiver, args);
  });
}

/** A regex that is exported, or handed to a dependency, is reported where it is defined. Every run of one calls `exec`. */
export function watchRegex(source: string): void {
  // A pattern that was built from a string has had its slashes escaped.
  const spellings = [source, source.replaceAll('/', '\\/')];
  replace(RegExp.prototype, 'exec', (exec) => {
    return function (this: RegExp, text: unknown) {
      const isWanted = this instanceof RegExp && spellings.includes(this.source);
      return isWanted ? runReportedRegex(exec, this, text) : exec.call(this, text);
    };
  });
}

/** The prober knows this frame by its name. */
function runReportedRegex(exec: Method, regex: RegExp, text: unknown): unknown {
  trip();
  return exec.call(regex, text);
}

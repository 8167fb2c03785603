/** The types and rules that a program adds with `Joi.extend`. */
import { callsBehind, fieldAt, literalOf, singlesIn } from '../evaluate/constants.js';
import { isFunction } from '../evaluate/values.js';
import type { LibraryCall, Value } from '../evaluate/values.js';
import { calling } from './shape.js';
import type { Reader, Shape } from './shape.js';

/** What a call in a chain adds, in order, if an extension has given it its name. */
export function extendedShapes(call: LibraryCall, name: string, before: Shape, reader: Reader): Shape[] {
  const extensions = [...callsBehind(call.callee)]
    .filter(({ api }) => api.name === 'extend')
    .flatMap(({ args, receiver }) =>
      singlesIn(args).map((one) => (isFunction(one) ? reader.force(one, receiver) : one)),
    );
  const running = (fn: Value, after: Shape): Shape[] => (isFunction(fn) ? [calling(fn, call.site, after)] : []);
  return extensions.flatMap((extension) => {
    if (literalOf(fieldAt(extension, 'type')) !== name)
      return running(fieldAt(fieldAt(fieldAt(extension, 'rules'), name), 'validate'), before);
    const [base, coerce] = [reader.read(fieldAt(extension, 'base')), fieldAt(extension, 'coerce')];
    return [
      ...[fieldAt(extension, 'prepare'), fieldAt(coerce, 'method') ?? coerce].flatMap((fn) => running(fn, before)),
      ...running(fieldAt(extension, 'validate'), before),
      base,
    ];
  });
}

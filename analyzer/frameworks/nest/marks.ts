/** Classes as their decorators describe them. */
import { fieldAt, libraryValue } from '../../evaluate/constants.js';
import { lineageOf } from '../../evaluate/injector.js';
import { isFunction, Obj } from '../../evaluate/values.js';
import type { LibraryCall, Value } from '../../evaluate/values.js';
import type { Site } from '../../project/site.js';

/** One use of a known decorator. */
export interface Mark {
  name: string;
  args: readonly Value[];
  site: Site;
  /** The call that made it. */
  maker: LibraryCall;
  member: string | undefined;
  param: number | undefined;
  /** For a decorator that `createParamDecorator` made: the function that it was given. */
  factory: Value;
  /** The package that it comes from, if there is no model of that. */
  strangerPackage?: string;
}

/** What a decorator of a package with no model is taken for. */
export type Reading = Pick<Mark, 'name' | 'maker' | 'args' | 'strangerPackage'>;

export class Marks {
  readonly byClass = new Map<Obj, Mark[]>();

  /** Takes the call that applies a decorator. */
  add({ callee, args: [target, key, index] }: LibraryCall, read?: Reading): [Obj, Mark] | undefined {
    const maker = read?.maker ?? libraryValue(callee)?.call;
    const owner = isFunction(target) ? target : fieldAt(target, 'constructor');
    if (!maker || !(owner instanceof Obj)) return undefined;
    const mark: Mark = {
      name: maker.api.name.replace('JsonController', 'Controller'),
      args: maker.args,
      site: maker.site,
      maker,
      member: typeof key === 'string' ? key : undefined,
      param: typeof index === 'number' ? index : undefined,
      factory: maker.api.base?.module === 'nest#ParamFactory' ? libraryValue(maker.callee)?.call?.args[0] : undefined,
      ...read,
    };
    if (!this.byClass.get(owner)?.push(mark)) this.byClass.set(owner, [mark]);
    return [owner, mark];
  }

  /** Those in the class, and in the classes that it extends on members that it does not decorate itself. */
  within(owner: Obj): Mark[] {
    return lineageOf(owner).reduce((marks: Mark[], one) => {
      const members = new Set(marks.map(({ member }) => member).filter(Boolean));
      return [...marks, ...(this.byClass.get(one) ?? []).filter(({ member }) => !members.has(member))];
    }, []);
  }

  /** Those on the class itself, or on one of its methods. */
  on(owner: Obj, member?: string): Mark[] {
    return this.within(owner).filter((mark) => mark.member === member && mark.param === undefined);
  }
}

export const argumentsOf = (marks: Mark[], name: string): Value[] =>
  marks.flatMap((mark) => (mark.name === name ? mark.args : []));

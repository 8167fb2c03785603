/** Classes as their decorators describe them. */
import { literalOf } from '../../../link/endpoints.js';
import type { Decoration, Node } from '../../../link/graph.js';
import { FunctionToken, LibraryToken } from '../../../link/tokens.js';

/** One use of a known decorator. */
export interface Mark {
  name: string;
  args: Node[];
  token: LibraryToken;
  decoration: Decoration;
}

/** The name of any decorator that `createParamDecorator` made. */
export const CUSTOM = '()';

/** The name of the decorator by which compiled code keeps its type annotations. */
const METADATA = 'metadata';

export class Marks {
  private readonly byClass = new Map<FunctionToken, Mark[]>();

  /** Gives the classes that are new. */
  read(decorations: Decoration[]): FunctionToken[] {
    const fresh: FunctionToken[] = [];
    for (const decoration of decorations) {
      const { frame, instruction } = decoration;
      const [owner] = classesIn(frame.node(instruction.owner).tokens);
      if (!owner) continue;
      for (const token of frame.node(instruction.decorator).tokens) {
        if (!(token instanceof LibraryToken) || token.api.base?.module !== 'nest#Decorator') continue;
        const marks = this.byClass.get(owner) ?? [];
        if (marks.length === 0) fresh.push(owner);
        this.byClass.set(owner, marks);
        const name = token.parent?.api.name.replace('JsonController', 'Controller') ?? METADATA;
        marks.push({ name, args: token.call?.args ?? [], token, decoration });
      }
    }
    return fresh;
  }

  /** Those in the class, and in the classes that it extends on members that it does not decorate itself. */
  within(owner: FunctionToken, seen = new Set<FunctionToken>()): Mark[] {
    const own = this.byClass.get(owner) ?? [];
    const members = new Set(own.map(memberOf).filter(Boolean));
    const parents = classesIn(owner.parents?.tokens ?? []).filter((parent) => !seen.has(parent));
    const inherited = parents.flatMap((parent) => this.within(parent, seen.add(owner)));
    return [...own, ...inherited.filter((mark) => !members.has(memberOf(mark)))];
  }

  /** Those on the class itself, or on one of its methods. */
  on(owner: FunctionToken, member?: string): Mark[] {
    return this.within(owner).filter((mark) => memberOf(mark) === member && paramOf(mark) === undefined);
  }
}

export const memberOf = ({ decoration }: Mark): string | undefined => decoration.instruction.member;
export const paramOf = ({ decoration }: Mark): number | undefined => decoration.instruction.param;

export const argumentsOf = (marks: Mark[], name: string): Node[] =>
  marks.flatMap((mark) => (mark.name === name ? mark.args : []));

/** The types of a compiled method's or constructor's parameters, by index. */
export function compiledTypes(marks: Mark[]): (Node | undefined)[] {
  const types = marks.find(({ name, args }) => name === METADATA && literalOf(args[0]) === 'design:paramtypes');
  return types?.args[1]?.made?.stores.map(({ value }) => value) ?? [];
}

export const classesIn = (tokens: readonly unknown[]): FunctionToken[] =>
  tokens.filter((token): token is FunctionToken => token instanceof FunctionToken && token.fn.isClass);

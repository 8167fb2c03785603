/** Reads what is written in decorators' arguments, as linking stands. */
import { UNKNOWN_TEXT } from '../../../fold/constant.js';
import { Folder } from '../../../fold/folder.js';
import { ELEMENT } from '../../../ir.js';
import type { Node } from '../../../link/graph.js';
import type { Linker } from '../../../link/linker.js';
import { isList } from '../../../link/registry.js';
import { FunctionToken, LibraryToken, ObjectToken } from '../../../link/tokens.js';
import type { Token } from '../../../link/tokens.js';
import { holding } from '../discovery.js';
import { argumentsOf } from './classes.js';
import type { Marks } from './classes.js';

export class Metadata {
  private readonly folder = new Folder();

  constructor(
    private readonly linker: Linker,
    private readonly marks: Marks,
  ) {}

  /** Follows `imports` from the root module, through the objects that `forRoot` and its like return. */
  membersOf(root: Node | undefined): Map<Token, string> {
    const modules = new Set(root?.tokens);
    const paths = new Map<Token, string>();
    const listed = (module: Token, key: string): Token[] => {
      const metadata = module instanceof FunctionToken ? argumentsOf(this.marks.on(module), 'Module') : [];
      const holders = module instanceof ObjectToken ? [holding(this.linker, module.site, module)] : metadata;
      return holders.flatMap((holder) => this.items(holder, key));
    };
    const route = (entry: Token, outer: string): void => {
      const holder = entry instanceof ObjectToken ? holding(this.linker, entry.site, entry) : undefined;
      const path = `${outer}/${this.pathsOf(holder)[0] ?? ''}`;
      for (const module of holder ? this.items(holder, 'module') : [entry]) paths.set(module, path);
      for (const child of holder ? this.items(holder, 'children') : []) route(child, path);
    };
    for (const module of modules) {
      for (const inner of [...listed(module, 'imports'), ...listed(module, 'module')]) modules.add(inner);
      const routes = module instanceof LibraryToken ? module.call?.args[0] : undefined;
      for (const entry of routes ? this.flattened(routes) : []) route(entry, '');
    }
    return new Map(
      [...modules].flatMap((module) =>
        [...listed(module, 'controllers'), ...listed(module, 'providers')].map(
          (member) => [member, paths.get(module) ?? ''] as const,
        ),
      ),
    );
  }

  /** `'cats'`, `['cats', 'kittens']` or `{ path: 'cats' }` */
  pathsOf(node: Node | undefined): string[] {
    return this.strings(this.field(node, 'path') ?? node);
  }

  strings(node: Node | undefined): string[] {
    const constants = this.folder.constants(node).flat();
    return constants.filter((one) => typeof one === 'string').map((text) => text.replaceAll(UNKNOWN_TEXT, '*'));
  }

  field(node: Node | undefined, key: string): Node | undefined {
    return this.folder.fields(node, key).find((store) => store.key === key)?.value;
  }

  private items(holder: Node, key: string): Token[] {
    return this.folder.fields(holder, key).flatMap(({ value }) => this.flattened(value));
  }

  flattened(node: Node, depth = 0): Token[] {
    const inner = depth < 3 && node.tokens.some(isList) ? this.folder.fields(node, ELEMENT) : [];
    return [
      ...node.tokens.filter((token) => !isList(token)),
      ...inner.flatMap(({ value }) => this.flattened(value, depth + 1)),
    ];
  }
}

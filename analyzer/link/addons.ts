/** The values of native add-ons. Linking only keeps track of their names; analyzer/native reads what they do. */
import { dirname } from 'node:path';
import type { Resolver } from '../project/resolver.js';
import { ForeignToken } from './tokens.js';

/** Packages whose function finds and loads the add-on of the package that calls it. */
const LOADERS =
  /^(?:bindings|node-gyp-build(?:-\w+)*|pkg-prebuilds(?:\/bindings)?|require-addon|@node-rs\/helper|@neon-rs\/load)$/;

export class AddonToken extends ForeignToken {
  constructor(
    readonly addon: Addon,
    /** What it is exported as; empty for the module itself, and for what a call gave. */
    readonly name: string,
    /** The export whose result this is, or is a member of: the class of a method. */
    readonly owner?: string,
  ) {
    super('native add-on', name === '' && owner === undefined, false);
  }

  member(key: string): ForeignToken {
    return key === 'default' || key === 'prototype' ? this : this.addon.token(key, this.owner);
  }

  override get derived(): ForeignToken {
    return this.addon.token('', this.name);
  }
}

/** `require('bindings')`: whatever is called of it gives the add-on. */
export class LoaderToken extends ForeignToken {
  constructor(private readonly addon: Addon) {
    super('native add-on', false, true);
  }

  override get derived(): ForeignToken {
    return this.addon.token('');
  }
}

/** All the native code of one package. */
export class Addon {
  private readonly tokens = new Map<string, AddonToken>();

  constructor(readonly folder: string) {}

  token(name: string, owner?: string): AddonToken {
    const key = JSON.stringify([name, owner]);
    let token = this.tokens.get(key);
    if (!token) this.tokens.set(key, (token = new AddonToken(this, name, owner)));
    return token;
  }
}

export class Addons {
  private readonly byFolder = new Map<string, Addon>();

  constructor(private readonly resolver: Resolver) {}

  get isEmpty(): boolean {
    return this.byFolder.size === 0;
  }

  /** What loading a `.node` file gives. */
  module(path: string): AddonToken {
    return this.around(path).token('');
  }

  loader(specifier: string, importer: string): LoaderToken | undefined {
    return LOADERS.test(specifier) ? new LoaderToken(this.around(importer)) : undefined;
  }

  /** Whether its manifest says that the package builds or downloads an add-on. */
  isDeclaredAround(path: string): boolean {
    const folder = this.resolver.packageFolderOf(dirname(path));
    const { gypfile, binary, napi } = (folder && this.resolver.manifestIn(folder)) || {};
    return Boolean(gypfile ?? binary ?? napi);
  }

  private around(path: string): Addon {
    const folder =
      this.resolver.packageFolderOf(dirname(path)) ?? dirname(path).replace(/[/\\]build(?:[/\\]\w+)?$/, '');
    let addon = this.byFolder.get(folder);
    if (!addon) this.byFolder.set(folder, (addon = new Addon(folder)));
    return addon;
  }
}

import { isBuiltin } from 'node:module';
import { ELEMENT } from '../ir.js';
import type { Api, Catalogue } from '../models/catalogue.js';
import { AddonToken, LoaderToken } from './addons.js';
import type { Call } from './graph.js';
import { ForeignToken, isPerRequest, LibraryToken, StateToken } from './tokens.js';
import type { Token } from './tokens.js';

/** The tokens for code that is not scanned: named by the catalogue where it can, else foreign. */
export class Libraries {
  readonly globalObject: LibraryToken;
  private readonly shared = new Map<Api, LibraryToken>();
  private readonly foreigners = new Map<string, ForeignToken>();

  constructor(private readonly catalogue: Catalogue) {
    this.globalObject = this.sharedToken(catalogue.at('global:'));
  }

  module(specifier: string): Token {
    const api = this.catalogue.module(specifier);
    return api ? this.sharedToken(api) : this.foreign(specifier);
  }

  /** The one token for a module, or for every value of a type that lasts one request. */
  sharedToken(api: Api): LibraryToken {
    let token = this.shared.get(api);
    if (!token) this.shared.set(api, (token = new LibraryToken(api)));
    return token;
  }

  /** A value of a type, given by a call of `callee`. */
  tokenFor(type: Api, callee?: LibraryToken, call?: Call): LibraryToken {
    return type.isPerRequest
      ? this.sharedToken(type.parent ? (type.base ?? type) : type)
      : new LibraryToken(type, callee, call);
  }

  foreign(specifier: string): ForeignToken {
    let token = this.foreigners.get(specifier);
    if (!token) {
      token = new ForeignToken(specifier, true, specifier === 'global' || isBuiltin(specifier));
      this.foreigners.set(specifier, token);
    }
    return token;
  }

  member(token: Token, key: string): Token | undefined {
    if (token instanceof AddonToken) return token.member(key);
    if (token instanceof LoaderToken) return token;
    if (token instanceof ForeignToken) return key === 'default' ? token : token.derived;
    if (!(token instanceof LibraryToken)) return undefined;
    let member = token.members?.get(key);
    if (!member) (token.members ??= new Map()).set(key, (member = this.newMember(token, key)));
    return member;
  }

  private newMember(token: LibraryToken, key: string): Token {
    const api = token.api.member(key);
    if (!api && key === 'default') return token;
    if (!api)
      return isPerRequest(token) && key !== ELEMENT ? new StateToken() : this.foreign(token.api.library).derived;
    // `req.res` and `res.req` must come back to the same tokens, or following them would never end.
    const alias = api.base && !api.base.parent && api.children.size === 0 ? api.base : undefined;
    if (alias && (!alias.module.includes('#') || alias.isPerRequest)) return this.sharedToken(alias);
    for (let again: LibraryToken | undefined = token; again; again = again.parent) if (again.api === api) return again;
    return isPerRequest(token) && api.rows.some((row) => row.input) ? new StateToken() : new LibraryToken(api, token);
  }
}

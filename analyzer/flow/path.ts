import { DEEP } from '../models/limit.js';

/** The fields still to be read from a value to get at the input. Equal paths are the same object. */
export class Path {
  static readonly EMPTY = new Path([]);
  static readonly DEEP = Path.EMPTY.under(DEEP);

  readonly first: string | undefined;
  /** Whether it asks for the value itself. */
  readonly isWhole: boolean;
  private longer: Map<string, WeakRef<Path>> | undefined = undefined;

  private constructor(
    readonly keys: readonly string[],
    readonly rest?: Path,
  ) {
    this.first = keys[0];
    this.isWhole = this.first === undefined || this.first === DEEP;
  }

  static of(keys: readonly string[]): Path {
    return keys.reduceRight((path, key) => path.under(key), Path.EMPTY);
  }

  /** `key`, then this. */
  under(key: string): Path {
    let path = this.longer?.get(key)?.deref();
    if (!path) (this.longer ??= new Map()).set(key, new WeakRef((path = new Path([key, ...this.keys], this))));
    return path;
  }
}

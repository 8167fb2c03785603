/** Stands for a value and everything inside it, as `JSON.stringify` reads it. */
export const DEEP = '**';

const MAX_DEPTH = 5;

/** The fields still to be read from a value to get at the input. Equal paths are the same object. */
export class Path {
  static readonly EMPTY = new Path([]);
  static readonly DEEP = Path.EMPTY.under(DEEP);

  readonly first: string | undefined;
  /** Whether it asks for the value itself. */
  readonly isWhole: boolean;
  private readonly longer = new Map<string, Path>();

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

  /** `key`, then this. The far end is dropped from a long path, or `node = node.next` would never end. */
  under(key: string): Path {
    let path = this.longer.get(key);
    if (!path) {
      const rest = this.keys.length < MAX_DEPTH ? this : Path.of(this.keys.slice(0, -1));
      path = rest === this ? new Path([key, ...this.keys], this) : rest.under(key);
      this.longer.set(key, path);
    }
    return path;
  }
}

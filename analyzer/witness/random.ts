/** The search's choices. They follow from a fixed seed, so that every scan of the same code finds the same. */
export class Random {
  private state = 0x2545f491;

  /** A whole number from 0 up to, but not including, `bound`. This is Marsaglia's xorshift. */
  below(bound: number): number {
    this.state ^= this.state << 13;
    this.state ^= this.state >>> 17;
    this.state ^= this.state << 5;
    return Math.floor(((this.state >>> 0) / 2 ** 32) * bound);
  }

  oneIn(count: number): boolean {
    return this.below(count) === 0;
  }

  /** Undefined only for an empty list. */
  pick<T>(list: readonly T[]): T {
    return list[this.below(list.length)] as T;
  }
}

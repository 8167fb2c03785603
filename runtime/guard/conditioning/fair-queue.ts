import { BoundedMap } from '../../bounded-map.js';

interface Line<Item> {
  subnet: string;
  items: Item[];
  /** The round in which it is next served. */
  round: number;
}

/** Serves subnets in rounds, one item each a round, so that the least recently served is next. */
export class FairQueue<Item> {
  size = 0;
  readonly #lines = new Map<string, Line<Item>>();
  /** By round, and within a round by arrival. The line that is being served is not in it. */
  readonly #order: Line<Item>[] = [];
  /** For subnets that have nothing waiting: one that leaves and returns at once must not jump the queue. */
  readonly #nextRounds: BoundedMap<string, number>;
  #round = 0;
  #serving: Line<Item> | undefined;

  constructor(private readonly capacity: number) {
    this.#nextRounds = new BoundedMap(capacity);
  }

  /** When the queue is full, returns the item that has lost its place: the newest of the longest line. */
  add(subnet: string, item: Item): Item | undefined {
    let line = this.#lines.get(subnet);
    if (!line) {
      line = { subnet, items: [], round: Math.max(this.#nextRounds.get(subnet) ?? 0, this.#round) };
      this.#lines.set(subnet, line);
      this.#schedule(line);
    }
    line.items.push(item);
    return ++this.size > this.capacity ? this.#shed(line) : undefined;
  }

  /** Each item that is taken must be settled before the next. */
  take(): Item | undefined {
    const line = (this.#serving = this.#order.shift());
    if (!line) return undefined;
    this.#round = line.round;
    this.size--;
    return line.items.shift();
  }

  /** Says how many rounds the item that was last taken has used up. */
  settle(rounds: number): void {
    const line = this.#serving;
    if (!line) return;
    this.#serving = undefined;
    line.round += rounds;
    if (line.items.length > 0) this.#schedule(line);
    else this.#retire(line);
  }

  #schedule(line: Line<Item>): void {
    this.#order.splice(this.#order.findLastIndex(({ round }) => round <= line.round) + 1, 0, line);
  }

  #retire({ subnet, round }: Line<Item>): void {
    this.#lines.delete(subnet);
    this.#nextRounds.set(subnet, round);
  }

  #shed(newest: Line<Item>): Item | undefined {
    let longest = newest;
    // No other line can be longer than one that holds half.
    if (2 * newest.items.length < this.size) {
      for (const line of this.#lines.values()) if (line.items.length > longest.items.length) longest = line;
    }
    const item = longest.items.pop();
    this.size--;
    if (longest.items.length === 0 && longest !== this.#serving) {
      this.#order.splice(this.#order.lastIndexOf(longest), 1);
      this.#retire(longest);
    }
    return item;
  }
}

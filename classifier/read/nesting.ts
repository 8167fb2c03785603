import { createScanner } from 'jsonc-parser';

const OPENER_OF = new Map([
  ['}', '{'],
  [']', '['],
]);

/** Follows the brackets of a JSON text a line at a time. No token spans lines, so a lost quote spoils only its own. */
export class Nesting {
  readonly #open: string[] = [];
  /** The first character of the last token. */
  #last = '';

  get isClosed(): boolean {
    return this.#open.length === 0;
  }

  get expectsValue(): boolean {
    return this.#last === ':' || this.#last === '[' || (this.#last === ',' && this.#open.at(-1) === '[');
  }

  read(line: string): void {
    const scanner = createScanner(line, true);
    for (scanner.scan(); scanner.getTokenOffset() < line.length; scanner.scan()) {
      this.#last = line.charAt(scanner.getTokenOffset());
      if (this.#last === '{' || this.#last === '[') this.#open.push(this.#last);
      else if (OPENER_OF.get(this.#last) === this.#open.at(-1)) this.#open.pop();
    }
  }
}

/** What the page's script uses of a browser. TypeScript's own DOM library would put its globals in every file. */

export interface Element {
  className: string;
  hidden: boolean;
  textContent: string;
  value: string;
  scrollTop: number;
  readonly tagName: string;
  readonly dataset: Record<string, string | undefined>;
  readonly style: { setProperty(name: string, value: string): void };
  readonly lastElementChild: Element | null;
  readonly nextElementSibling: Element | null;
  readonly previousElementSibling: Element | null;
  addEventListener(type: string, listener: (event: Event) => void): void;
  append(...children: (Element | string)[]): void;
  click(): void;
  contains(other: Element): boolean;
  focus(): void;
  insertAdjacentHTML(where: 'beforeend', markup: string): void;
  querySelector(selector: string): Element | null;
  remove(): void;
  replaceChildren(...children: Element[]): void;
  reset(): void;
  scrollIntoView(options: { block: 'nearest'; inline?: 'center' }): void;
  setAttribute(name: string, value: string): void;
}

export interface Event {
  readonly key: string;
  readonly target: Element;
  readonly altKey: boolean;
  readonly ctrlKey: boolean;
  readonly metaKey: boolean;
  preventDefault(): void;
}

export interface Window {
  readonly document: Pick<Element, 'addEventListener'> & {
    readonly documentElement: Element;
    createElement(tag: string): Element;
    getElementById(id: string): Element | null;
  };
  readonly location: { hash: string; replace(url: string): void };
  matchMedia(query: string): { matches: boolean };
}

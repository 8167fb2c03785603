/// <reference lib="dom" />

export interface FindingRow {
  rule: string;
  severity: string;
  handler: string;
  /** What a search looks through, in lower case. */
  text: string;
  stall: string;
  ms: number | null;
  /** The lifeline that the stall was estimated for. */
  costliest?: string;
}

export interface LifelineRow {
  id: string;
  name: string;
  /** What tells it from its namesakes. */
  hint: string;
  text: string;
  /** Places in `Index.findings`, rising. */
  findings: number[];
}

/** Findings are in order of rank, so a lifeline's rank is that of its first. */
export interface Index {
  findings: FindingRow[];
  lifelines: LifelineRow[];
}

/** The page's script. Its source text is copied into the page, so it can use nothing from outside its own body. */
export function browse(window: Window): void {
  const { document, location } = window;
  type Match = LifelineRow & { part: string };
  const byId = (id: string): HTMLElement => document.getElementById(id) as HTMLElement;
  const valueOf = (id: string): string => (byId(id) as HTMLInputElement | HTMLSelectElement).value;
  const markupOf = (id: string): string => document.getElementById(id)?.textContent ?? '';
  const index = JSON.parse(byId('data').textContent) as Index;
  const [list, detail, search] = [byId('lifelines'), byId('detail'), byId('search')];
  let current: HTMLElement | undefined;

  function element(tag: string, className: string, ...children: (Element | string)[]): HTMLElement {
    const made = document.createElement(tag);
    made.className = className;
    made.append(...children);
    return made;
  }

  /** Adds the first few items, and a button for the next few. */
  function addInPages<Item>(parent: Element, items: Item[], size: number, add: (item: Item) => void): void {
    items.slice(0, size).forEach(add);
    if (items.length <= size) return;
    const more = element('button', 'more', `Show more (${(items.length - size).toLocaleString('en')} left)`);
    more.addEventListener('click', () => {
      const last = more.previousElementSibling;
      more.remove();
      addInPages(parent, items.slice(size), size, add);
      (last?.nextElementSibling as HTMLElement | null)?.focus();
    });
    parent.append(more);
  }

  function matches(): Match[] {
    const words = valueOf('search').toLowerCase().split(/\s+/).filter(Boolean);
    const wanted = (['severity', 'rule', 'handler'] as const).filter((field) => valueOf(field) !== '');
    const passes = index.findings.map((finding) => wanted.every((field) => finding[field] === valueOf(field)));
    const rank = ({ findings }: Match): number => findings[0] ?? index.findings.length;
    const isOwn = ({ id, findings }: Match): number => Number(index.findings[findings[0] ?? -1]?.costliest === id);

    return index.lifelines
      .flatMap((lifeline, at) => {
        const missing = words.filter((word) => !lifeline.text.includes(word));
        const findings = lifeline.findings.filter(
          (id) => passes[id] && missing.every((word) => index.findings[id]?.text.includes(word)),
        );
        const listed = findings.length > 0 || wanted.length + missing.length === 0;
        return listed ? { ...lifeline, findings, part: `lifeline-${at}` } : [];
      })
      .sort((a, b) => rank(a) - rank(b) || isOwn(b) - isOwn(a));
  }

  function row(match: Match): HTMLElement {
    const worst = index.findings[match.findings[0] ?? -1];
    const amount = `${match.findings.length || 'no'} finding${match.findings.length === 1 ? '' : 's'}`;
    // A finding has one estimate, for its costliest lifeline: on another it is a ceiling.
    const stall = worst?.costliest === match.id ? worst.stall : worst?.stall.replace('about', 'up to');
    const made = element(
      'button',
      `row ${worst?.severity ?? ''}`,
      element('span', 'name', match.name),
      element('span', 'stall', stall ?? ''),
      element('span', 'muted', [match.hint, amount].filter(Boolean).join(' · ')),
    );
    // The bar is logarithmic, and full at 100 s.
    if (worst) made.style.setProperty('--share', `${Math.min(100, 20 * Math.log10(1 + (worst.ms ?? Infinity)))}%`);
    if (worst) made.setAttribute('title', `${worst.severity} severity`);
    made.setAttribute('tabindex', '-1');
    made.addEventListener('click', () => {
      choose(made, match);
      location.replace(`#${encodeURIComponent(match.id)}`);
    });
    return made;
  }

  /** Only the chosen row is a tab stop, so that Tab leads on to its detail. */
  function choose(chosen: HTMLElement, { part, name, findings }: Match): void {
    current?.setAttribute('aria-current', 'false');
    current?.setAttribute('tabindex', '-1');
    current = chosen;
    chosen.setAttribute('aria-current', 'true');
    chosen.setAttribute('tabindex', '0');

    detail.replaceChildren(...(markupOf(part) ? [] : [element('h2', '', name)]));
    detail.insertAdjacentHTML('beforeend', markupOf(part));
    if (findings.length === 0) detail.append(element('p', 'muted', 'No finding is shown on this lifeline.'));
    addInPages(detail, findings, 20, (id) => {
      detail.insertAdjacentHTML('beforeend', markupOf(`finding-${id}`));
      detail.lastElementChild?.setAttribute('tabindex', '-1');
      detail.lastElementChild?.insertAdjacentHTML('beforeend', markupOf(`guide-${index.findings[id]?.rule}`));
    });
    const slowest = ['high', 'medium', 'low'].map((level) => detail.querySelector(`.slow.${level}`)).find(Boolean);
    slowest?.scrollIntoView({ block: 'nearest', inline: 'center' });
    detail.scrollTop = 0;
  }

  function refresh(wantedId = ''): void {
    const found = matches();
    const at = Math.max(
      0,
      found.findIndex(({ id }) => encodeURIComponent(id) === wantedId),
    );
    const findings = new Set(found.flatMap((match) => match.findings)).size;
    byId('tally').textContent =
      `Lifelines: ${found.length.toLocaleString('en')} · findings: ${findings.toLocaleString('en')}`;
    current = undefined;
    list.replaceChildren();
    detail.replaceChildren(element('p', 'muted', 'Nothing matches these filters.'));
    addInPages(list, found, Math.max(200, at + 1), (match) => {
      const made = row(match);
      list.append(made);
      if (match !== found[at]) return;
      choose(made, match);
      made.scrollIntoView({ block: 'nearest' });
    });
  }

  function move(way: 'nextElementSibling' | 'previousElementSibling'): void {
    const neighbour = (): HTMLElement | null => current?.[way] as HTMLElement | null;
    if (neighbour()?.className === 'more') neighbour()?.click();
    neighbour()?.click();
    current?.focus();
  }

  function actionFor(key: string, target: Element): (() => void) | undefined {
    if (key === 'Escape') {
      return () => {
        (byId('filters') as HTMLFormElement).reset();
        refresh(location.hash.slice(1));
        current?.focus();
      };
    }
    if (target === search) return ['Enter', 'ArrowDown'].includes(key) ? () => current?.focus() : undefined;
    if (target.tagName === 'SELECT') return undefined;
    // In the detail, arrows keep their job of scrolling.
    const arrows = !detail.contains(target);
    if (key === 'j' || (arrows && key === 'ArrowDown')) return () => move('nextElementSibling');
    if (key === 'k' || (arrows && key === 'ArrowUp')) return () => move('previousElementSibling');
    return key === '/' ? () => search.focus() : undefined;
  }

  document.addEventListener('keydown', (event) => {
    const action =
      event.altKey || event.ctrlKey || event.metaKey ? undefined : actionFor(event.key, event.target as Element);
    if (action) event.preventDefault();
    action?.();
  });
  byId('filters').addEventListener('input', () => refresh());
  byId('theme').addEventListener('click', () => {
    const { dataset } = document.documentElement;
    const dark = dataset.theme ? dataset.theme === 'dark' : window.matchMedia('(prefers-color-scheme: dark)').matches;
    dataset.theme = dark ? 'light' : 'dark';
  });
  byId('parts').hidden = true;
  byId('browser').hidden = index.lifelines.length === 0;
  refresh(location.hash.slice(1));
}

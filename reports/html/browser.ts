/// <reference lib="dom" />

/** One card: the findings of one cause, described by the worst. */
export interface FindingRow {
  /** The fingerprints of its places. Each is an address of the card. */
  ids: string[];
  rule: string;
  severity: string;
  access: string;
  handler: string;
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
  /** Its file, framework and package. */
  about: string;
  /** Places in `Index.findings`, rising. */
  findings: number[];
  /** The markup of its graph, as places in `Index.pieces`. */
  graph: number[];
}

/** Findings are in order of rank, so a lifeline's rank is that of its first. */
export interface Index {
  findings: FindingRow[];
  lifelines: LifelineRow[];
  /** Routes share their middleware, so most of their graphs is the same few boxes and arrows. */
  pieces: string[];
}

/**
 * The page's script. Its source text is copied into the page, so it can use nothing from outside its own body.
 * The address is the one state: every action makes a new one, and the screen is drawn from that.
 */
export function browse(window: Window): void {
  const { document, history, location } = window;
  const FACETS = ['severity', 'access', 'rule', 'handler'] as const;
  const FILTERS = ['search', ...FACETS] as const;
  type View = Record<(typeof FILTERS)[number] | 'lifeline' | 'finding', string>;
  const byId = (id: string): HTMLElement => document.getElementById(id) as HTMLElement;
  const control = (id: string): HTMLInputElement => byId(id) as HTMLInputElement;
  const markupOf = (id: string): string => document.getElementById(id)?.textContent ?? '';
  const index = JSON.parse(byId('data').textContent) as Index;
  const [list, detail, search] = [byId('lifelines'), byId('detail'), byId('search')];
  const texts: string[] = [];
  const rows = new Map<string, HTMLElement>();
  const noFilters = Object.fromEntries(FILTERS.map((name) => [name, '']));
  let view = viewOf('');
  let found: LifelineRow[] = [];
  let current: HTMLElement | undefined;
  let isTyping = false;

  function viewOf(hash: string): View {
    // A bare word is a lifeline's id.
    const given = new URLSearchParams(hash.replace(/^#(?=[^=]+$)/, 'lifeline=').replace(/^#/, ''));
    return Object.fromEntries([...FILTERS, 'lifeline', 'finding'].map((name) => [name, given.get(name) ?? ''])) as View;
  }

  const addressOf = (shown: View): string => `#${new URLSearchParams(Object.entries(shown).filter(([, is]) => is))}`;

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

  /** All that a card shows, in lower case. Marks within a line do not part its words. */
  function textOf(card: number): string {
    return (texts[card] ??= markupOf(`finding-${card}`)
      .replace(/<\/?(?:mark|code)\b[^>]*>/g, '')
      .replace(/<[^>]*>/g, ' ')
      .replace(/&#(\d+);/g, (_, code: string) => String.fromCharCode(Number(code)))
      .toLowerCase());
  }

  function matches(): LifelineRow[] {
    const words = view.search.toLowerCase().split(/\s+/).filter(Boolean);
    const phrase = words.join(' ');
    const wanted = FACETS.filter((field) => view[field] !== '');
    const passes = index.findings.map((finding) => wanted.every((field) => finding[field] === view[field]));
    // The cards of other routes may name this one too, as may those of its longer namesakes.
    const named = index.lifelines.filter(({ name }) => name.toLowerCase() === phrase);
    const shows = (part: string): boolean => index.findings.some((_, card) => textOf(card).includes(part));
    const parts = named.length === 0 && words.length > 1 && shows(phrase) ? [phrase] : words;
    const isNamed = ({ name }: LifelineRow): number => Number(words.every((word) => name.toLowerCase().includes(word)));
    const rank = ({ findings }: LifelineRow): number => findings[0] ?? index.findings.length;
    const isOwn = ({ id, findings }: LifelineRow): number =>
      Number(index.findings[findings[0] ?? -1]?.costliest === id);

    return (named.length > 0 ? named : index.lifelines)
      .flatMap((lifeline) => {
        const missing = parts.filter((part) => !`${lifeline.name} ${lifeline.about}`.toLowerCase().includes(part));
        const findings = lifeline.findings.filter(
          (id) => passes[id] && missing.every((part) => textOf(id).includes(part)),
        );
        return findings.length > 0 || wanted.length + missing.length === 0 ? { ...lifeline, findings } : [];
      })
      .sort((a, b) => isNamed(b) - isNamed(a) || rank(a) - rank(b) || isOwn(b) - isOwn(a));
  }

  function row(match: LifelineRow): HTMLElement {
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
    made.addEventListener('click', (event) => {
      // Back undoes a click, and not each of the keys that walk the list.
      go({ lifeline: match.id, finding: '' }, event.isTrusted ? 'pushState' : 'replaceState');
      if (event.isTrusted && detail.offsetLeft === 0) detail.scrollIntoView();
    });
    return made;
  }

  function drawList(chosen: number): void {
    const findings = new Set(found.flatMap((match) => match.findings)).size;
    byId('tally').textContent =
      `Lifelines: ${found.length.toLocaleString('en')} · findings: ${findings.toLocaleString('en')}`;
    rows.clear();
    list.replaceChildren();
    addInPages(list, found, Math.max(200, chosen + 1), (match) => rows.set(match.id, list.appendChild(row(match))));
  }

  /** Only the chosen row is a tab stop, so that Tab leads on to its detail. */
  function markRow(id: string): void {
    current?.setAttribute('aria-current', 'false');
    current?.setAttribute('tabindex', '-1');
    current = rows.get(id);
    if (!current) return;
    current.setAttribute('aria-current', 'true');
    current.setAttribute('tabindex', '0');
    const [top, bottom] = [current.offsetTop, current.offsetTop + current.offsetHeight];
    list.scrollTop = Math.min(top, Math.max(list.scrollTop, bottom - list.clientHeight));
  }

  function drawDetail({ name, about, graph, findings }: LifelineRow, wanted: number): void {
    detail.replaceChildren(element('h2', '', name), element('p', 'muted', about));
    detail.insertAdjacentHTML('beforeend', graph.map((piece) => index.pieces[piece]).join(''));
    if (findings.length === 0) detail.append(element('p', 'muted', 'No finding is shown on this lifeline.'));
    addInPages(detail, findings, Math.max(20, findings.indexOf(wanted) + 1), (id) => {
      detail.insertAdjacentHTML('beforeend', markupOf(`finding-${id}`));
      const card = detail.lastElementChild as HTMLElement;
      card.setAttribute('tabindex', '-1');
      card.classList.toggle('addressed', id === wanted);
      card.insertAdjacentHTML('beforeend', markupOf(`guide-${index.findings[id]?.rule}`));
    });
    const slowest = ['high', 'medium', 'low'].map((level) => detail.querySelector(`.slow.${level}`)).find(Boolean);
    const frame = slowest?.closest('.graph');
    if (slowest && frame) {
      const [box, around] = [slowest.getBoundingClientRect(), frame.getBoundingClientRect()];
      frame.scrollTo(
        box.x - around.x - (around.width - box.width) / 2,
        box.y - around.y - (around.height - box.height) / 2,
      );
    }
    detail.scrollTop = 0;
    detail.querySelector('.addressed')?.scrollIntoView();
  }

  /** Draws as much of a view as there is, and leaves in `view` what it has drawn. */
  function show(wanted: View): void {
    const isListed = rows.size > 0 && FILTERS.every((name) => wanted[name] === view[name]);
    view = wanted;
    for (const name of FILTERS) {
      if (control(name).value !== view[name]) control(name).value = view[name];
      // A menu takes only one of its own options.
      view[name] = control(name).value;
      if (view[name] === '') control(name).value = '';
    }
    if (!isListed) found = matches();
    const card = index.findings.findIndex(({ ids }) => ids.includes(view.finding));
    const showing = card < 0 ? found : found.filter(({ findings }) => findings.includes(card));
    if (card >= 0 && showing.length === 0) return show({ ...view, ...noFilters });
    const withId = (id?: string): LifelineRow | undefined => showing.find((match) => match.id === id);
    const chosen = withId(view.lifeline) ?? withId(index.findings[card]?.costliest) ?? showing[0];
    view = { ...view, lifeline: chosen?.id ?? '', finding: card < 0 ? '' : view.finding };
    if (!isListed || !rows.has(view.lifeline)) drawList(chosen ? found.indexOf(chosen) : 0);
    markRow(view.lifeline);
    if (chosen) drawDetail(chosen, card);
    else detail.replaceChildren(element('p', 'muted', 'Nothing matches these filters.'));
  }

  function go(changes: Partial<View>, how: 'pushState' | 'replaceState'): void {
    const before = addressOf(view);
    isTyping = false;
    show({ ...view, ...changes });
    if (addressOf(view) !== before) history[how](null, '', addressOf(view));
  }

  function followAddress(): void {
    isTyping = false;
    show(viewOf(location.hash));
    if (location.hash !== '') history.replaceState(null, '', addressOf(view));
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
        go(noFilters, 'pushState');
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

  /** Paper has every finding once, whatever the screen shows. */
  function fillPaper(): void {
    if (byId('paper').hasChildNodes()) return;
    byId('paper').innerHTML = index.findings.map((_, card) => markupOf(`finding-${card}`)).join('');
  }

  document.addEventListener('keydown', (event) => {
    const action =
      event.altKey || event.ctrlKey || event.metaKey ? undefined : actionFor(event.key, event.target as Element);
    if (action) event.preventDefault();
    action?.();
  });
  byId('filters').addEventListener('input', ({ target }) => {
    const { id, value } = target as HTMLInputElement;
    // One word that is typed is one step for Back.
    go({ [id]: value, lifeline: '', finding: '' }, isTyping && target === search ? 'replaceState' : 'pushState');
    isTyping = target === search;
  });
  byId('theme').addEventListener('click', () => {
    const { dataset } = document.documentElement;
    const dark = dataset.theme ? dataset.theme === 'dark' : window.matchMedia('(prefers-color-scheme: dark)').matches;
    dataset.theme = dark ? 'light' : 'dark';
  });
  detail.addEventListener('click', (event) => {
    const link = (event.target as Element).closest('a');
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go({ finding: viewOf(link.hash).finding }, 'pushState');
  });
  window.addEventListener('hashchange', followAddress);
  window.addEventListener('beforeprint', fillPaper);
  window.addEventListener('afterprint', () => byId('paper').replaceChildren());
  window.matchMedia('print').addEventListener('change', ({ matches }) => matches && fillPaper());
  history.scrollRestoration = 'manual';
  byId('parts').hidden = true;
  byId('browser').hidden = index.lifelines.length === 0;
  followAddress();
}

/** RxJS. An observable is a function that hands each of its values on; when it does so makes no difference here. */
const { unknown } = require('model#Tools');

class Observable {
  constructor(start) {
    this.each = (next) => start({ next, error() {}, complete() {} });
  }
  pipe(...operators) {
    return operators.reduce((source, operator) => operator(source), this);
  }
  subscribe(observer) {
    this.each((value) => (typeof observer === 'function' ? observer(value) : observer?.next?.(value)));
    return unknown();
  }
  forEach(next) {
    this.each(next);
  }
  toPromise() {
    return lastOf(this);
  }
}

class Subject extends Observable {
  constructor(...initial) {
    const observers = [];
    super((observer) => {
      observers.push(observer);
      for (const value of initial) observer.next(value);
    });
    this.observers = observers;
    this.value = initial[0];
  }
  next(value) {
    this.value = value;
    for (const observer of this.observers) observer.next(value);
  }
  getValue() {
    return this.value;
  }
  asObservable() {
    return this;
  }
}

const observing = (each) => new Observable(({ next }) => each(next));
const of = (...values) => observing((next) => values.forEach((value) => next(value)));

/** A promise is its value, so what is no observable is taken both as a value and as a list of them. */
const from = (source) =>
  source instanceof Observable
    ? source
    : observing((next) => {
        if (!Array.isArray(source)) next(source);
        if (typeof source === 'object') for (const item of source) next(item);
      });

function lastOf(source) {
  let last;
  from(source).each((value) => (last = value));
  return last;
}

const operator = (each) => (source) => observing((next) => from(source).each((value) => each(value, next)));
const map = (change) => operator((value, next) => next(change(value)));
const flatten = (change) => operator((value, next) => from(change(value)).each(next));
const filter = (passes) => operator((value, next) => (!passes || passes(value)) && next(value));
const unchanged = () => (source) => source;
const merge = (...sources) => observing((next) => sources.forEach((source) => from(source).each(next)));
const scan = (add, total) => operator((value, next) => next((total = add(total, value))));

const toArray = () => (source) =>
  observing((next) => {
    const all = [];
    from(source).each((value) => all.push(value));
    next(all);
  });

const together = (sources) => observing((next) => next(Array.isArray(sources) ? sources.map(lastOf) : lastOf(sources)));
const sameAs = (fn, names) => Object.fromEntries(names.split(' ').map((name) => [name, fn]));

module.exports = {
  Observable,
  ...sameAs(Subject, 'Subject BehaviorSubject ReplaySubject AsyncSubject'),
  of,
  from,
  map,
  defer: (make) => observing((next) => from(make()).each(next)),
  pipe:
    (...operators) =>
    (source) =>
      from(source).pipe(...operators),
  tap: (observer) =>
    operator((value, next) => (typeof observer === 'function' ? observer(value) : observer.next?.(value), next(value))),
  catchError: (recover) => (source) =>
    merge(
      source,
      observing((next) => from(recover(unknown())).each(next)),
    ),
  ...sameAs(merge, 'merge concat race'),
  ...sameAs(together, 'forkJoin combineLatest'),
  ...sameAs(lastOf, 'lastValueFrom firstValueFrom'),
  ...sameAs(flatten, 'mergeMap switchMap concatMap exhaustMap flatMap'),
  ...sameAs(filter, 'filter takeWhile skipWhile first last find'),
  ...sameAs(scan, 'scan reduce'),
  ...sameAs(toArray, 'toArray bufferTime bufferCount buffer'),
  ...sameAs(
    unchanged,
    'take takeUntil skip delay timeout retry share shareReplay finalize debounceTime throttleTime auditTime distinct ' +
      'distinctUntilChanged startWith defaultIfEmpty observeOn',
  ),
};

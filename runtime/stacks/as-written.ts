// Makes the application's own stack traces read as on stock Node: no frames of the runtime, no shifted columns.
import { apply, disguise, unwrapped, type Method } from '../patch.js';
import { withoutRuntimeSites } from './capture.js';
import { originalColumn, shiftsAt, shiftsInFile, unshift } from './columns.js';

const SPARE_FRAMES = 20;

export function showStacksAsWritten(): void {
  const nodeDefault = Error.prepareStackTrace as Method;
  const standIns = new WeakMap<object, Method>();

  function standInFor(prepare: Method): Method {
    const standIn =
      standIns.get(prepare) ??
      disguise(function (this: unknown, error: Error, sites: NodeJS.CallSite[]) {
        return apply(prepare, this, [error, sites.every(isGenuine) ? corrected(sites) : sites]);
      }, prepare);
    standIns.set(prepare, standIn);
    return standIn;
  }

  let current = standInFor(nodeDefault);
  Object.defineProperty(Error, 'prepareStackTrace', {
    configurable: true,
    get: () => current,
    set(prepare: unknown) {
      current = standInFor(typeof prepare === 'function' ? (unwrapped(prepare) as Method) : nodeDefault);
    },
  });
}

/** Calls into Node with room in any error's stack for the wrappers' frames, which would crowd out the caller's. */
export function applyWithSpareFrames(original: Method, receiver: unknown, args: unknown[]): unknown {
  const limit = Error.stackTraceLimit;
  Reflect.set(Error, 'stackTraceLimit', limit && limit + SPARE_FRAMES);
  try {
    return apply(original, receiver, args);
  } finally {
    Reflect.set(Error, 'stackTraceLimit', limit);
  }
}

function corrected(sites: NodeJS.CallSite[]): NodeJS.CallSite[] {
  const hadSpareFrames = sites.some((site) => site.getFunctionName() === applyWithSpareFrames.name);
  return withoutRuntimeSites(sites)
    .slice(0, hadSpareFrames ? Error.stackTraceLimit : undefined)
    .map(asWritten);
}

/** One formatter may pass its sites, already corrected, on to another. */
function isGenuine(site: NodeJS.CallSite): boolean {
  return site.constructor?.name === 'CallSite' && !(site instanceof WrittenSite);
}

function asWritten(site: NodeJS.CallSite): NodeJS.CallSite {
  if (!shiftsAt(site)?.length && !site.isEval()) return site;
  // Libraries copy a site by listing its prototype's methods.
  for (const name of Object.getOwnPropertyNames(Object.getPrototypeOf(site))) {
    if (Object.hasOwn(WrittenSite.prototype, name)) continue;
    Reflect.set(WrittenSite.prototype, name, function (this: WrittenSite) {
      return apply(Reflect.get(this.site, name) as Method, this.site, []);
    });
  }
  return new WrittenSite(site) as unknown as NodeJS.CallSite;
}

class WrittenSite {
  constructor(readonly site: NodeJS.CallSite) {}

  getColumnNumber(): number | null {
    return originalColumn(this.site);
  }

  getEnclosingColumnNumber(): number | null {
    return unshift(shiftsAt(this.site), this.site.getEnclosingLineNumber(), this.site.getEnclosingColumnNumber());
  }

  /** `eval at caller (file:line:column)` */
  getEvalOrigin(): string | undefined {
    return this.site
      .getEvalOrigin()
      ?.replace(/\(([^()]+):(\d+):(\d+)\)/, (_, file: string, line: string, column: string) => {
        return `(${file}:${line}:${unshift(shiftsInFile(file), Number(line), Number(column))})`;
      });
  }

  toString(): string {
    const { site } = this;
    const text = site.isEval()
      ? String(site).replace(site.getEvalOrigin() ?? '', () => this.getEvalOrigin() ?? '')
      : String(site);
    const column = `:${site.getColumnNumber()}`;
    const at = text.lastIndexOf(column);
    return at < 0 ? text : `${text.slice(0, at)}:${this.getColumnNumber()}${text.slice(at + column.length)}`;
  }
}

// Libraries know a site by the name of its class.
Object.defineProperty(WrittenSite, 'name', { value: 'CallSite' });

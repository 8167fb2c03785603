/** What a patched process offers to `ehp-scan/runtime`, which may be another copy of this package. */
export interface InstalledRuntime {
  withTimeout<T>(ms: number, work: () => T): T;
  /** Loaded before --enforce puts checks into modules: an error in an async hook would end the process. */
  defences?: Pick<typeof import('./guard/defences.js'), 'accountResources' | 'conditionConnections'>;
}

const KEY = Symbol.for('ehp-scan.runtime');

export function installedRuntime(): InstalledRuntime | undefined {
  return Reflect.get(globalThis, KEY) as InstalledRuntime | undefined;
}

export function markInstalled(runtime: InstalledRuntime): void {
  Object.defineProperty(globalThis, KEY, { value: runtime });
}

import type { Activation, Edge } from '../evaluate/activation.js';
import type { SetLimit } from '../evaluate/limits.js';
import type { Registration } from '../evaluate/registrations.js';
import type { Guard, LibraryCall, Pattern } from '../evaluate/values.js';
import type { SourceModule } from '../project/modules.js';
import type { ExportStep, Lifeline as ReportedLifeline } from '../result.js';

/** All that runs for one kind of request. */
export interface Lifeline extends Pick<ReportedLifeline, 'name' | 'kind' | 'route'> {
  registration: Pick<Registration, 'site' | 'framework'> & Partial<Registration>;
  /** The registrations that a request passes through; after its own come those that handle its errors. */
  chain: Registration[];
  /** How a caller gets at an export; and the regex, if it is one. */
  export?: { module: SourceModule; steps: ExportStep[]; pattern?: Pattern };
  /** It is a library's function that is only taken to get its callers' input. No caller can follow its `export.steps`. */
  isInner?: boolean;
  /** The body parsers and server settings that apply to it, once it has run. */
  limits: SetLimit[];
  /** What held when each of its parsers ran, by the call that made the parser. */
  parsedUnder?: Map<LibraryCall | undefined, Guard | undefined>;
  /** What held when its own handler was called, and the calls that the framework then made. */
  entry?: { guard: Guard | undefined; calls: Edge[] };
  /** Its runs: one, and another for each time that a request has changed what it reads. */
  runs: Activation[];
}

/** Whether its requests come without a body, as clients send them. */
export const isGet = ({ route }: Lifeline): boolean => /^(?:GET|HEAD|OPTIONS)$/.test(route?.method ?? '');

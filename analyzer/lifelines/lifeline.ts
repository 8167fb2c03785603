import type { Call, Handler, Registration, Site } from '../link/graph.js';
import type { BodyLimit } from '../models/row.js';
import type { Lifeline as ReportedLifeline } from '../result.js';
import type { Entry } from './entries.js';

/** A limit on the size of bodies or messages, as it is set at one call. */
export interface SetLimit {
  row: BodyLimit;
  /** The call that makes the parser or the server, if one does. */
  call?: Call;
  bytes: number;
  /** Where the number is written; the call, if it is left at its default. */
  site: Site;
  isDefault: boolean;
}

/** All that runs for one kind of request. */
export interface Lifeline extends Pick<ReportedLifeline, 'name' | 'kind' | 'route'> {
  registration: Registration;
  /** The registrations that a request passes through; its own comes last. */
  chain: Entry[];
  /** Its middleware and then its own handlers, in the order that they run. */
  handlers: Handler[];
  /** The body parsers and server settings that apply to it. */
  limits: SetLimit[];
}

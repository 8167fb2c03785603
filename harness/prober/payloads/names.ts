import { PROMPT_NAME, SILENT_NAME } from '../name-server.js';
import { quoted, wrapped, type Payload } from '../payload.js';

/** A host whose name server never answers: bare, in a URL and in a mail address. */
export function hostNames(): Payload[] {
  const bare: Payload = {
    scales: [1],
    waits: 'a silent name server',
    slow: () => SILENT_NAME,
    controls: () => [PROMPT_NAME],
    written: () => quoted(SILENT_NAME),
  };
  return [bare, wrapped(bare, 'http://', '/'), wrapped(bare, 'a@', '')];
}

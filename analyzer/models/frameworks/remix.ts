/** React Router's framework mode, and Remix before it. Neither limits a body. */
import type { Row } from '../row.js';
import { requestEvent } from './fetch.js';

const RUNTIMES = '{react-router,@remix-run/{node,cloudflare,server-runtime,react}}';

/** The calls that serve the routes from a server of the program's own. */
export const ADAPTERS =
  '{{@react-router,@remix-run}/express:createRequestHandler,@react-router/node:createRequestListener}';

export const REMIX: Row[] = [
  ...requestEvent('remix#Arguments:'),
  { api: '@react-router/dev/routes:', standIn: 'react-router' },
  { api: `${RUNTIMES}:{redirect,redirectDocument,json,data}`, flows: [], answers: true },
  { api: `${RUNTIMES}:{createContext,RouterContextProvider}`, standIn: 'react-router' },
  { api: ADAPTERS, flows: [] },
];

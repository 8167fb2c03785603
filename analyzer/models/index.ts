import { CONTAINERS } from './containers.js';
import { ADONIS } from './frameworks/adonis.js';
import { AMQP } from './frameworks/amqp.js';
import { ASTRO } from './frameworks/astro.js';
import { BULLMQ } from './frameworks/bullmq.js';
import { EXPRESS } from './frameworks/express.js';
import { FASTIFY } from './frameworks/fastify.js';
import { FETCH_API } from './frameworks/fetch.js';
import { GRAPHQL } from './frameworks/graphql.js';
import { GRPC } from './frameworks/grpc.js';
import { H3 } from './frameworks/h3.js';
import { HAPI } from './frameworks/hapi.js';
import { HONO } from './frameworks/hono.js';
import { HTTP } from './frameworks/http.js';
import { KAFKA } from './frameworks/kafka.js';
import { KOA } from './frameworks/koa.js';
import { MCP } from './frameworks/mcp.js';
import { MEDUSA } from './frameworks/medusa.js';
import { NESTJS } from './frameworks/nest.js';
import { NEXT } from './frameworks/next.js';
import { PASSPORT } from './frameworks/passport.js';
import { REMIX } from './frameworks/remix.js';
import { SOCKET_IO } from './frameworks/socket-io.js';
import { SQS } from './frameworks/sqs.js';
import { SVELTEKIT } from './frameworks/sveltekit.js';
import { TIMERS } from './frameworks/timers.js';
import { TRPC } from './frameworks/trpc.js';
import { UPLOADS } from './frameworks/uploads.js';
import { UWEBSOCKETS } from './frameworks/uwebsockets.js';
import { WS } from './frameworks/ws.js';
import { LANGUAGE } from './language.js';
import { LOGINS } from './logins.js';
import { NODE } from './node.js';
import { ORMS } from './orms.js';
import type { Row } from './row.js';
import { STORES } from './stores.js';
import { UTILITIES } from './utilities.js';
import { VALIDATION } from './validation.js';

const SERVERS = [HTTP, FETCH_API, EXPRESS, FASTIFY, KOA, HAPI, HONO, NESTJS, NEXT, GRAPHQL, TRPC, UPLOADS, PASSPORT];
const BY_CONVENTION = [SVELTEKIT, REMIX, H3, ASTRO, ADONIS, MEDUSA];
const MESSAGES = [MCP, UWEBSOCKETS, WS, SOCKET_IO, GRPC, BULLMQ, KAFKA, SQS, AMQP, TIMERS];

/** The frameworks that call the program. `--deps` never follows a request into one of these. */
export const FRAMEWORK_ROWS: Row[] = [...SERVERS, ...BY_CONVENTION, ...MESSAGES, VALIDATION, ORMS].flat();

/** All that is known of libraries. A row lies idle until the scanned code imports what it speaks of. */
export const MODEL_ROWS: Row[] = [
  ...LANGUAGE,
  ...NODE,
  ...UTILITIES,
  ...CONTAINERS,
  ...STORES,
  ...LOGINS,
  ...FRAMEWORK_ROWS,
];

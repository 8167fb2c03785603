import type { Linker } from '../link/linker.js';
import { amqp } from './frameworks/amqp.js';
import { bullmq } from './frameworks/bullmq.js';
import { express } from './frameworks/express.js';
import { fastify } from './frameworks/fastify.js';
import { fetchApi } from './frameworks/fetch.js';
import { graphql } from './frameworks/graphql.js';
import { grpc } from './frameworks/grpc.js';
import { hapi } from './frameworks/hapi.js';
import { hono } from './frameworks/hono.js';
import { http } from './frameworks/http.js';
import { kafka } from './frameworks/kafka.js';
import { koa } from './frameworks/koa.js';
import { nestjs } from './frameworks/nest/index.js';
import { next } from './frameworks/next.js';
import { passport } from './frameworks/passport.js';
import { schemas } from './frameworks/schemas.js';
import { socketIo } from './frameworks/socket-io.js';
import { sqs } from './frameworks/sqs.js';
import { timers } from './frameworks/timers.js';
import { trpc } from './frameworks/trpc.js';
import { uploads } from './frameworks/uploads.js';
import { ws } from './frameworks/ws.js';
import { LANGUAGE } from './language.js';
import { NODE } from './node.js';
import type { Row } from './row.js';
import { UTILITIES } from './utilities.js';
import { vm } from './vm.js';

/** A framework is its rows, which lie idle until the scanned code imports it. */
export interface Framework {
  rows: Row[];
  /**
   * For handlers that no call registers, such as decorated methods and files in a folder. It gives a step that is
   * run whenever linking comes to rest, and says whether it found anything new.
   */
  discover?: (linker: Linker) => Discovery;
}

/** `isLate`: all the package's code has been linked, and what is still unexplained is about to be guessed at. */
export type Discovery = (isLate: boolean) => boolean;

export const FRAMEWORKS: Framework[] = [
  vm,
  http,
  fetchApi,
  express,
  fastify,
  koa,
  hapi,
  hono,
  nestjs,
  next,
  graphql,
  trpc,
  ws,
  socketIo,
  grpc,
  bullmq,
  kafka,
  sqs,
  amqp,
  timers,
  uploads,
  passport,
  schemas,
];

export const MODEL_ROWS: Row[] = [...LANGUAGE, ...NODE, ...UTILITIES, ...FRAMEWORKS.flatMap(({ rows }) => rows)];

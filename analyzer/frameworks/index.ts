import { adonis } from './adonis.js';
import { astro } from './astro.js';
import { express } from './express.js';
import { fastify } from './fastify.js';
import type { Framework } from './framework.js';
import { graphql } from './graphql.js';
import { grpc } from './grpc.js';
import { hapi } from './hapi.js';
import { logins } from './logins.js';
import { mcp } from './mcp.js';
import { medusa } from './medusa.js';
import { multer, passport } from './middleware.js';
import { nest } from './nest/applications.js';
import { next } from './next.js';
import { nitro } from './nitro.js';
import { remix } from './remix.js';
import { sequelize } from './sequelize.js';
import { sqs } from './sqs.js';
import { sveltekit } from './sveltekit.js';
import { timers } from './timers.js';
import { trpc } from './trpc.js';
import { validation } from './validation.js';

export const FRAMEWORKS: Framework[] = [
  validation,
  logins,
  fastify,
  hapi,
  nest,
  next,
  sveltekit,
  remix,
  nitro,
  astro,
  adonis,
  medusa,
  express,
  mcp,
  graphql,
  trpc,
  grpc,
  sqs,
  timers,
  passport,
  multer,
  sequelize,
];

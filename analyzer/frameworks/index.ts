import { fastify } from './fastify.js';
import type { Framework } from './framework.js';
import { graphql } from './graphql.js';
import { grpc } from './grpc.js';
import { hapi } from './hapi.js';
import { logins } from './logins.js';
import { multer, passport } from './middleware.js';
import { nest } from './nest/applications.js';
import { next } from './next.js';
import { sqs } from './sqs.js';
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
  graphql,
  trpc,
  grpc,
  sqs,
  timers,
  passport,
  multer,
];

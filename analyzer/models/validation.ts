/** Schema and validation libraries. What their schemas mean is read in schemas/. */
import type { Conformance, Row } from './row.js';

const TYPEBOX = '{@sinclair/typebox,typebox}';
const BY_RECEIVER: Conformance = { data: '0', schema: 'this' };
const SCHEMA_FIRST: Conformance = { data: '1', schema: '0' };
const SCHEMA_SECOND: Conformance = { data: '0', schema: '1' };
const JOI_RESULT = { passes: ['!error'], output: 'value' };
const ZOD_RESULT = { passes: ['success', '!error', '!issues'], output: 'data', isOutputValid: true as const };
const IF_TRUE = { passes: ['result'] };
const PARTS = ['body', 'query', 'params', 'headers', 'cookies'];

/** The call holds data against a schema. frameworks/validation.ts makes its result. */
const checking = (api: string, conforms: Conformance): Row => ({ api, conforms });

/** Any member that no other row names builds a schema. */
const builders = (library: string, ...namespaces: string[]): Row[] => [
  ...[`${library}#Schema:`, ...namespaces].map((owner) => ({
    api: `${owner}${owner.endsWith(':') ? '' : '.'}*`,
    returns: `${library}#Schema:`,
  })),
  { api: `${library}#Schema:default`, returns: `${library}#Schema:` },
];

const ZOD: Row[] = [
  { api: '{zod/v3:,zod/v4:,zod/mini:,zod/v4-mini:,zod:z,@hono/zod-openapi:z,nestjs-zod/z:}', is: 'zod:' },
  ...builders('zod', 'zod:', 'zod:coerce', 'zod:iso'),
  { api: 'zod#Schema:shape.*' },
  checking('zod#Schema:{parse,parseAsync}', BY_RECEIVER),
  checking('zod#Schema:{safeParse,safeParseAsync,spa}', { ...BY_RECEIVER, ...ZOD_RESULT }),
  ...['zod', 'valibot'].flatMap((library) => [
    checking(`${library}:{parse,parseAsync}`, SCHEMA_FIRST),
    checking(`${library}:safeParse{,Async}`, {
      ...SCHEMA_FIRST,
      ...ZOD_RESULT,
      output: library === 'zod' ? 'data' : 'output',
    }),
  ]),
  ...builders('valibot', 'valibot:'),
  checking('valibot:is', { ...SCHEMA_FIRST, ...IF_TRUE }),
  { api: '{nestjs-zod,@anatine/zod-nestjs}:createZodDto', flows: ['0 -> result'] },
  { api: '{zod-to-json-schema:{,zodToJsonSchema},zod:toJSONSchema}', flows: ['0 -> result'] },
];

const JOI_AND_YUP: Row[] = [
  { api: '{@hapi/joi:,celebrate:Joi,express-validation:Joi}', is: 'joi:' },
  ...builders('joi', 'joi:'),
  { api: 'joi:{extend,defaults}', returns: 'joi:' },
  checking('joi#Schema:validate', { ...BY_RECEIVER, ...JOI_RESULT }),
  checking('joi:validate', { ...SCHEMA_SECOND, ...JOI_RESULT }),
  checking('joi#Schema:validateAsync', BY_RECEIVER),
  checking('joi:{attempt,assert}', SCHEMA_SECOND),
  ...builders('yup', 'yup:'),
  checking('yup#Schema:{validate,validateSync}', BY_RECEIVER),
  checking('yup#Schema:{isValid,isValidSync}', { ...BY_RECEIVER, ...IF_TRUE }),
  // Asynchronous rules all start at once.
  { api: 'yup#Schema:{validate,isValid}', runsEveryRule: true },
  { api: 'yup#Schema:cast', flows: ['0 -> result'] },
];

const VINE: Row[] = [...builders('vine', '@vinejs/vine:'), checking('vine#Schema:validate', BY_RECEIVER)];

const JSON_SCHEMA: Row[] = [
  { api: '{ajv/dist/2019:,ajv/dist/2020:,ajv:Ajv,ajv:Ajv2019,ajv:Ajv2020}', is: 'ajv:' },
  { api: 'ajv:', returns: 'ajv#Ajv:' },
  { api: '{ajv-formats,ajv-errors,ajv-keywords}:', flows: ['0 -> result'] },
  { api: '{ajv#Ajv:compile{,Async},is-my-json-valid:}', returns: 'ajv#Schema:' },
  checking('ajv#Schema:', { data: '0', schema: 'callee', ...IF_TRUE }),
  checking('ajv#Ajv:validate', { ...SCHEMA_FIRST, ...IF_TRUE }),
  checking('jsonschema:{validate,Validator().validate}', { ...SCHEMA_SECOND, passes: ['valid'] }),
  { api: '{@sinclair/typebox:Type,typebox:Type,@fastify/type-provider-typebox:Type,elysia:t}', is: 'typebox#Builder:' },
  ...builders('typebox', 'typebox#Builder:', 'typebox:', '@sinclair/typebox/compiler:TypeCompiler'),
  checking('typebox#Schema:Check', { ...BY_RECEIVER, ...IF_TRUE }),
  checking('typebox#Schema:{Decode,Parse}', BY_RECEIVER),
  checking(`${TYPEBOX}/value:{,Value.}Check`, { ...SCHEMA_FIRST, ...IF_TRUE }),
  checking(`${TYPEBOX}/value:{,Value.}{Parse,Decode,Assert}`, SCHEMA_FIRST),
];

const VALIDATOR_JS: Row[] = [
  { api: 'validator:*', check: 'passesRule' },
  {
    api: 'validator:{trim,ltrim,rtrim,stripLow,unescape,normalizeEmail,toString,blacklist,whitelist}',
    flows: ['0 ~> result'],
  },
  { api: 'validator:escape', flows: ['0 ~> result'], effect: 'escaped' },
  { api: 'validator:{toInt,toFloat}', flows: ['0 ~> result'], effect: 'number' },

  { api: 'class-validator:*', returns: 'class-validator#Rule:' },
  { api: 'class-validator:{isUUID,isEmail,isEnum,isIn,isInt,isMongoId,maxLength,length,matches}', check: 'passesRule' },
  checking('class-validator:{validate,validateSync}', { data: '0', schema: '0', passes: ['!length'] }),
  checking('class-validator:validateOrReject', { data: '0', schema: '0' }),
  { api: 'class-transformer:Type', returns: 'class-validator#Rule:' },
  { api: 'class-transformer:{plainToInstance,plainToClass}', flows: ['1 -> result'] },
  { api: 'class-transformer:{instanceToPlain,classToPlain}', flows: ['0 -> result'] },
  {
    api: '@nestjs/{mapped-types,swagger,graphql}:{PartialType,PickType,OmitType}',
    flows: ['0 -> result'],
  },
  { api: '@nestjs/{mapped-types,swagger,graphql}:IntersectionType', returns: 'class-validator#Schema:' },

  { api: 'express-validator/check:', is: 'express-validator:' },
  {
    api: '{express-validator:{body,query,param,header,cookie,check,checkSchema},express-validator#Chain:{*,default}}',
    returns: 'express-validator#Chain:',
  },
  { api: '{express-validator:validationResult,express-validator#Chain:run}', returns: 'express-validator#Result:' },
  { api: 'express-validator#Result:formatWith', flows: ['this -> result'] },
];

const validating = (api: string, validates: Row['validates']): Row => ({
  api,
  returns: 'validation#Middleware:',
  validates,
});

const MIDDLEWARE: Row[] = [
  {
    api: '{zod-express-middleware:validateRequest{,Body,Query,Params},express-validation:{,validate}}',
    keepsInput: true,
  },
  {
    api: '{express-joi-validation:createValidator,jsonschema:{validate,Validator().validate},is-my-json-valid:}',
    runsEveryRule: true,
  },
  ...PARTS.map((part) => ({ api: `celebrate:Segments.${part.toUpperCase()}`, value: part })),
  validating(
    '{celebrate:celebrate,express-validation:{,validate},express-json-validator-middleware:Validator().validate}',
    { '': '0' },
  ),
  validating('{zod-express-middleware:{validate,process}Request,express-zod-safe:}', { '': '0' }),
  ...PARTS.flatMap((part) => {
    const name = part.replace(/^./, (letter) => letter.toUpperCase());
    return [
      validating(`express-joi-validation:createValidator().${part}`, { [part]: '0' }),
      validating(`zod-express-middleware:{validate,process}Request${name}`, { [part]: '0' }),
    ];
  }),
];

export const VALIDATION: Row[] = [...ZOD, ...JOI_AND_YUP, ...VINE, ...JSON_SCHEMA, ...VALIDATOR_JS, ...MIDDLEWARE];

/** NestJS, and the routers that borrow its style. Decorators say what rows cannot, so most of it is discovered. */
import type { BodyLimit, Registers, Row } from '../row.js';
import { EXPRESS_HANDLER } from './express.js';
import { HEADERS } from './http.js';

const COMMON =
  'Controller,Module,Get,Post,Put,Patch,Delete,Head,Options,All,Search,Sse,Version,Inject,UseGuards,UseInterceptors,UsePipes,' +
  'UseFilters,Body,Query,Param,Headers,HostParam,Req,Request,Res,Response,RawBody,UploadedFile,UploadedFiles';
const RESOLVERS =
  'Resolver,Query,Mutation,Subscription,ResolveField,ResolveProperty,FieldResolver,Args,Arg,Context,Ctx';

const DECORATORS = [
  `@nestjs/common:{${COMMON}}`,
  '@nestjs/websockets:{WebSocketGateway,WebSocketServer,SubscribeMessage,MessageBody,ConnectedSocket}',
  '@nestjs/microservices:{MessagePattern,EventPattern,GrpcMethod,Payload}',
  '@nestjs/event-emitter:OnEvent',
  '@nestjs/{typeorm:InjectRepository,mongoose:InjectModel,sequelize:InjectModel}',
  '@nestjs/cqrs:{CommandHandler,QueryHandler,EventsHandler}',
  '@nestjs/schedule:{Cron,Interval}',
  '@nestjs/{bull,bullmq}:{Processor,Process}',
  '{routing-controllers,@overnightjs/core}:{Controller,Get,Post,Put,Patch,Delete,Head,Options,All}',
  'routing-controllers:{JsonController,Req,Res,Body,Param,Params,{Body,Query,Header}Param,{Query,Header}Params,UploadedFile{,s}}',
  `{@nestjs/graphql,type-graphql}:{${RESOLVERS}}`,
];

export const FILE_LIMIT: BodyLimit = { name: 'ParseFilePipe', option: '0.maxSize', format: 'multipart', of: 'files' };
/** A gateway's options are those of the library under it, and both adapters parse each message as JSON. */
export const GATEWAYS = {
  ws: { name: 'ws', option: 'last.maxPayload', bytes: 100 * 2 ** 20, format: 'json' },
  'socket.io': { name: 'socket.io', option: 'last.maxHttpBufferSize', bytes: 1e6, format: 'json' },
} satisfies Record<string, BodyLimit>;

const BEFORE_ALL: Registers = { kind: 'middleware', handlers: ['*'], first: true, ...EXPRESS_HANDLER };
const CHAINS = ['this -> result'];

export const NESTJS: Row[] = [
  ...DECORATORS.map((api) => ({ api, returns: 'nest#Decorator:' })),
  { api: '@nestjs/common:{applyDecorators,SetMetadata}', standIn: 'containers' },
  { api: '@nestjs/config:', standIn: 'nest-config' },
  { api: '@nestjs/core:Reflector.createDecorator', standIn: 'containers' },
  { api: '@nestjs/core:Reflector', returns: 'nest#Reflector:' },
  { api: '@nestjs/common:forwardRef', returns: 'nest#Forward:' },
  { api: '@nestjs/common:mixin', flows: ['0 -> result'] },
  { api: '@nestjs/common:createParamDecorator', returns: 'nest#ParamFactory:' },
  { api: 'nest#ParamFactory:', returns: 'nest#Decorator:' },
  {
    api: '@nestjs/common:{Validation,DefaultValue,Parse{Int,Float,Bool,UUID,Enum,Date,Array,File}}Pipe',
    returns: 'nest#Pipe:',
  },
  { api: '{nestjs-zod,@anatine/zod-nestjs}:ZodValidationPipe', returns: 'nest#Pipe:' },
  { api: '@nestjs/core:RouterModule.register', returns: 'nest#Routes:' },

  {
    api: '@nestjs/core:NestFactory.{create,createMicroservice}',
    returns: 'nest#App:',
    registers: { ...BEFORE_ALL, onResult: true, handlers: ['1'] },
  },
  {
    api: '@nestjs/platform-fastify:FastifyAdapter',
    returns: 'nest#Adapter:',
    limit: { name: "Fastify's bodyLimit", option: '0.bodyLimit', bytes: 2 ** 20, format: 'json' },
  },
  { api: 'nest#App:use', flows: CHAINS, registers: { ...BEFORE_ALL, path: '0' } },
  ...(['json', 'urlencoded', 'text', 'raw'] as const).map((event) => ({
    api: 'nest#App:useBodyParser',
    event,
    registers: {
      ...BEFORE_ALL,
      handlers: [],
      limit: {
        name: `useBodyParser('${event}')`,
        option: '1.limit',
        format: event === 'urlencoded' ? ('form' as const) : event,
      },
    },
  })),
  { api: 'nest#App:{setGlobalPrefix,enableVersioning,useGlobal{Guards,Interceptors,Pipes,Filters}}', flows: CHAINS },
  { api: 'nest#App:{listen,getHttpServer}', returns: 'http#Server:' },
  { api: '{@nestjs/event-emitter:EventEmitter2,@nestjs/cqrs:{Command,Query,Event}Bus}', returns: 'nest#Bus:' },
  { api: 'nest#Bus:{emit,emitAsync,execute,publish}', flows: [] },
  { api: '@nestjs/passport:{AuthGuard,PassportStrategy}', returns: 'nest#Mixin:' },
  { api: 'nest#FormField:', is: 'express#Request:body' },
  { api: 'nest#Header:', input: HEADERS },
  ...Object.entries({ 'File{,Fields}': '1', Files: '2', AnyFiles: '0' }).map(([kind, options]) => ({
    api: `@nestjs/platform-express:${kind}Interceptor`,
    returns: 'nest#Interceptor:',
    limit: { ...FILE_LIMIT, name: 'multer', option: `${options}.limits.fileSize` },
  })),
  {
    api: '@nestjs/common:{MaxFileSizeValidator,ParseFilePipeBuilder().addMaxSizeValidator}',
    returns: 'nest#SizeValidator:',
  },
  { api: 'nest#SizeValidator:*', returns: 'nest#SizeValidator:' },
  { api: '@nestjs/common:ParseFilePipeBuilder().addFileTypeValidator', flows: CHAINS },
  { api: '@nestjs/common:VersioningType.URI', value: 'URI' },
  ...['GUARD', 'INTERCEPTOR', 'PIPE', 'FILTER'].map((kind) => ({
    api: `@nestjs/core:APP_${kind}`,
    value: `APP_${kind}`,
  })),
  { api: '@nestjs/core:ModuleRef', returns: 'nest#Injector:' },
  { api: 'nest#Interceptor:', flows: [] },
  { api: 'nest#Consumer:apply', returns: 'nest#Applied:' },
  { api: 'nest#Applied:exclude', returns: 'nest#Applied:' },
  { api: 'nest#Applied:forRoutes', returns: 'nest#Consumer:' },

  { api: 'nest#Context:', perRequest: true },
  { api: 'nest#Context:req', is: 'express#Request:' },
  { api: 'nest#Context:{switchToHttp,switchToWs,switchToRpc,getContext}', flows: CHAINS },
  { api: 'nest#Context:getRequest', flows: ['express#Request: -> result'] },
  { api: 'nest#Context:getResponse', flows: ['express#Response: -> result'] },
  { api: '@nestjs/graphql:GqlExecutionContext.create', flows: ['0 -> result'] },
  {
    api: 'nest#SocketMessage:',
    input: { part: 'message', bytes: 1e6, limitedBy: "the default of socket.io's maxHttpBufferSize" },
  },
  {
    api: '{nest#Message:,nest#Job:data}',
    input: { part: 'message', bytes: 2 ** 20, limitedBy: 'the assumed size of a message' },
  },
];

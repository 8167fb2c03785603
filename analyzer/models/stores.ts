/** Databases, caches and the clients of other servers. What they give back is theirs, and not the client's. */
import type { Row } from './row.js';

const SQL =
  'pg,pg-promise,pg-pool,postgres,slonik,mysql,mysql2,mariadb,mssql,tedious,oracledb,sqlite,sqlite3,better-sqlite3,@libsql/client,' +
  '@planetscale/database,@neondatabase/serverless,@vercel/postgres,@clickhouse/client,cassandra-driver,duckdb';
const MAPPERS =
  'knex,kysely,objection,bookshelf,drizzle-orm,typeorm,sequelize,sequelize-typescript,@sequelize/core,@prisma/client,.prisma,mongoose,' +
  '@typegoose/typegoose,@mikro-orm/{core,postgresql,mysql,sqlite,mongodb,knex},waterline,@adonisjs/lucid,@ioc/Adonis/Lucid/{Orm,Database},@nestjs/{typeorm,mongoose,sequelize},nestjs-{prisma,kysely}';
const DOCUMENTS =
  'mongodb,monk,nedb,@seald-io/nedb,pouchdb,nano,couchbase,rethinkdb,arangojs,neo4j-driver,level,lowdb,dynamoose,' +
  '@elastic/elasticsearch,@opensearch-project/opensearch,meilisearch,algoliasearch,firebase-admin,@google-cloud/{firestore,storage,datastore},' +
  '@supabase/{supabase-js,ssr},@aws-sdk/{client-dynamodb,lib-dynamodb,client-s3},aws-sdk,@azure/{cosmos,storage-blob},minio';
const CACHES =
  'redis,@redis/client,ioredis,iovalkey,@upstash/redis,@vercel/kv,memcached,memjs,keyv,cache-manager,@nestjs/cache-manager';
const CLIENTS =
  'axios,@nestjs/axios,got,ky,superagent,needle,request,request-promise,request-promise-native,ofetch,undici,@octokit/{rest,core},graphql-request';

/** What the methods of stores do, by their names. These mostly agree, so one list serves all. */
export const STORE_METHODS = {
  /** Its first argument names a table. */
  names: /^(?:from|into|table|collection|model|define|get\w*Repository|selectFrom|insertInto|updateTable|\w+Table)$/,
  writes:
    /^(?:create(?:Many\w*)?|bulkCreate|insert\w*|upsert|update\w*|save|replaceOne|find\w+And(?:Update|Replace)|values|set|merge)$/,
  /** It gives one record, or nothing. */
  findsOne: /^(?:first|executeTakeFirst|getOne|find(?:Unique|First|One|OneBy|ById|ByPk))$/,
  findsOneOrThrows: /^(?:find\w+|getOne|executeTakeFirst)Or(?:Throw|Fail)$/,
  filters: /^(?:where|andWhere|find\w*)$/,
  /** It gives a number, a flag or a receipt, and no data. */
  givesLittle: /^(?:count|estimated|exists|has|delete|remove|destroy|updateOne|updateMany|incr|decr|sign|hash)/,
  /** An array, a map or a regex has a method of this name too. */
  isAlsoBuiltIn: /^(?:values|set|get|exec|delete|with)$/,
};

export const KEY_VALUE_STORE = /redis|valkey|^@vercel\/kv$|^keyv$|cache-manager/;

/** For each command of Redis that writes: the argument at which its values start. */
export const KEY_VALUE_WRITES: Record<string, number> = {
  set: 1,
  setnx: 1,
  getset: 1,
  setex: 2,
  psetex: 2,
  lpush: 1,
  rpush: 1,
  sadd: 1,
  hset: 1,
  hmset: 1,
};

/** The calls that say what a table's columns hold. schemas/columns.ts reads them. */
export const DEFINITIONS = {
  drizzle: 'drizzle-orm/{pg-core:pgTable,mysql-core:mysqlTable}',
  model: '{mongoose:model,sequelize:().define}',
  init: 'sequelize:Model.init',
  decorator: 'orm#Column:',
};

export const STORES: Row[] = [
  { api: 'drizzle-orm/{pg,mysql}-core:', isStore: true },
  {
    api: '{drizzle-orm/{pg,mysql}-core:{varchar,char,uuid,integer,int,boolean,timestamp},drizzle#Column:{*,default}}',
    returns: 'drizzle#Column:',
  },
  { api: '{sequelize,sequelize-typescript}:{,DataTypes.,DataType.}{STRING,CHAR,ENUM}', returns: 'sequelize#Type:' },
  { api: '{typeorm:Column,sequelize-typescript:Column,@nestjs/mongoose:Prop}', returns: DEFINITIONS.decorator },
  ...Object.values(DEFINITIONS).map((api) => ({ api, watched: 'always' as const })),
  { api: `{${SQL},${MAPPERS},${DOCUMENTS},${CACHES},${CLIENTS}}:`, isStore: true },
];

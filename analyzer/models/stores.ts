/** Databases, caches and the clients of other servers. What they give back is theirs, and not the client's. */
import type { Row } from './row.js';

const SQL =
  'pg,pg-promise,pg-pool,postgres,slonik,mysql,mysql2,mariadb,mssql,tedious,oracledb,sqlite,sqlite3,better-sqlite3,@libsql/client,' +
  '@planetscale/database,@neondatabase/serverless,@vercel/postgres,@clickhouse/client,cassandra-driver,duckdb';
const MAPPERS =
  'knex,kysely,objection,bookshelf,drizzle-orm,typeorm,sequelize,sequelize-typescript,@sequelize/core,@prisma/client,.prisma,mongoose,' +
  '@typegoose/typegoose,@mikro-orm/{core,postgresql,mysql,sqlite,mongodb,knex},waterline,@nestjs/{typeorm,mongoose,sequelize},nestjs-{prisma,kysely}';
const DOCUMENTS =
  'mongodb,monk,nedb,@seald-io/nedb,pouchdb,nano,couchbase,rethinkdb,arangojs,neo4j-driver,level,lowdb,dynamoose,' +
  '@elastic/elasticsearch,@opensearch-project/opensearch,meilisearch,algoliasearch,firebase-admin,@google-cloud/{firestore,storage,datastore},' +
  '@supabase/{supabase-js,ssr},@aws-sdk/{client-dynamodb,lib-dynamodb,client-s3},aws-sdk,@azure/{cosmos,storage-blob},minio';
const CACHES =
  'redis,@redis/client,ioredis,iovalkey,@upstash/redis,@vercel/kv,memcached,memjs,keyv,cache-manager,@nestjs/cache-manager';
const CLIENTS =
  'axios,@nestjs/axios,got,ky,superagent,needle,request,request-promise,request-promise-native,ofetch,undici,@octokit/{rest,core},graphql-request';

export const STORES: Row[] = [
  { api: `{${SQL},${MAPPERS},${DOCUMENTS},${CACHES},${CLIENTS}}:`, isStore: true },
  { api: 'store#Model:find{Unique,First,One,OneBy,ById,ByPk}', finds: 'or nothing' },
  { api: 'store#Model:find{Unique,First,One,OneBy}{OrThrow,OrFail}', finds: 'or throws' },
];

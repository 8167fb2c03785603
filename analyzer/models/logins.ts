/** Libraries that say who the client is. */
import type { ApiPath, Login, Row } from './row.js';

const login = (gives: Login['gives'], apis: ApiPath[], optionalIf?: Login['optionalIf']): Row[] =>
  apis.map((api) => ({ api, login: { gives, optionalIf }, ...(gives === 'middleware' && { returns: 'login#Gate:' }) }));

const REQUESTS = '{express#Request,fastify#Request,next#Request,koa#Context,socket.io#Socket}:';

const ON_THE_REQUEST: Row[] = [
  { api: `${REQUESTS}{user,isAuthenticated}`, identity: 'user' },
  { api: `${REQUESTS}{session,auth,oidc}`, identity: 'session' },
  {
    api: '{http#Request:session,koa#Context:state.user,hapi#Request:auth.{credentials,isAuthenticated}}',
    identity: 'user',
  },
  { api: 'adonis#Context:auth.{,use().}{user,check,isAuthenticated,isLoggedIn}', identity: 'user' },
  { api: '{sveltekit#Event,astro#Context}:locals.user', identity: 'user' },
  { api: 'hono#Context:var.jwtPayload', identity: 'user' },
];

const CALLS: Row[] = [
  ...login('user or throws', [
    '{jsonwebtoken:verify,jose:{jwtVerify,jwtDecrypt},hono/jwt:verify,fast-jwt:createVerifier(),paseto:V{2,3,4}.{verify,decrypt}}',
    '{fastify#Request:jwtVerify,fastify#Instance:{jwt.verify,basicAuth,verifyBearerAuth},@nestjs/jwt:JwtService().verify{,Async}}',
    'adonis#Context:auth.{,use().}{authenticate,authenticateUsing,getUserOrFail}',
    '{firebase-admin:auth(),firebase-admin/auth:getAuth()}.verify{IdToken,SessionCookie}',
    '{google-auth-library:OAuth2Client().verifyIdToken,aws-jwt-verify:{Cognito,}JwtVerifier.create().verify}',
    // Nuxt imports these of nuxt-auth-utils as it does h3's own.
    'h3:requireUserSession',
    '{@clerk/nextjs/server:auth.protect,@clerk/backend:verifyToken}',
  ]),
  ...login('user or nothing', [
    '{next-auth{,/next}:{,unstable_}getServerSession,next-auth/jwt:getToken,next-auth/react:getSession,next-auth:().auth}',
    '{better-auth:betterAuth().api.getSession,@auth/express:getSession,auth-astro/server:getSession}',
    '{@clerk/nextjs{,/server}:currentUser,@auth0/nextjs-auth0:getSession,@auth0/nextjs-auth0/server:Auth0Client().getSession}',
  ]),
  ...login('session', [
    'h3:{getUserSession,useSession,getSession}',
    '{lucia:Lucia().validateSession,iron-session:getIronSession,@clerk/{nextjs,nextjs/server,express,fastify}:{auth,getAuth}}',
    '{react-router,@remix-run/{node,cloudflare}}:create{,Cookie,Memory,File}SessionStorage().getSession',
  ]),
  ...login('truth', [
    '{bcrypt,bcryptjs,bcrypt-ts,@node-rs/bcrypt}:{compare,compareSync}',
    '{argon2,@node-rs/argon2}:verify',
  ]),
];

const MIDDLEWARE: Row[] = [
  ...login('middleware', ['express-jwt:{,expressjwt}'], ['0.credentialsRequired', false]),
  ...login('middleware', ['express-oauth2-jwt-bearer:auth', 'express-openid-connect:auth'], ['0.authRequired', false]),
  ...login('middleware', ['koa-jwt:'], ['0.passthrough', true]),
  ...login('middleware', [
    '{express-basic-auth:,koa-basic-auth:,express-openid-connect:requiresAuth,connect-ensure-login:ensureLoggedIn}',
    '{hono/jwt:jwt,hono/jwk:jwk,hono/basic-auth:basicAuth,hono/bearer-auth:bearerAuth,@clerk/express:requireAuth}',
    '@modelcontextprotocol/sdk/server/auth/middleware/bearerAuth:requireBearerAuth',
  ]),
  { api: 'login#Gate:unless', returns: 'login#Gate:' },
];

export const SUPABASE_USER = '@supabase/{supabase-js:createClient,ssr:createServerClient}().auth.getUser';

export const LOGINS: Row[] = [...ON_THE_REQUEST, ...CALLS, ...MIDDLEWARE];

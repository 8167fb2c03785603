import type { Primitive } from '../ir.js';
import type { Alphabet } from '../regex/alphabet.js';
import type { InputPart, InputSource } from '../result.js';

/**
 * A place in a library, as `MODULE:MEMBER.MEMBER`: `fs:promises.readFile`, `global:JSON.parse`, `express:`.
 * `()` is the result of a call or `new`, and braces list alternatives: `fs:{readFile,open}`.
 * The member `*` stands for all that no other row names, and `name=` for an assignment to `name`.
 * Three kinds of module are no package: `express#Request` names a type, `*` is any receiver that the scanned code
 * does not define, and `helper` is any function of that name, for the helpers that compilers emit.
 */
export type ApiPath = string;

/**
 * A value at a call: `this`, `callee`, `result`, an argument (`0`, `last`, `*` for each, `1+` for each from there), then steps.
 *
 * | Step    | Means                                          |
 * | ------- | ---------------------------------------------- |
 * | `.name` | that field; `\.` is a dot in its name          |
 * | `[]`    | any element or value; `{}` any key             |
 * | `[0]`   | the field that argument 0 names; the whole, if there is no such argument |
 * | `[0.]`  | the fields that argument 0 spells, as in `user.name` |
 * | `(1)`   | parameter 1 of that function; `(this)` its receiver; `()` its result |
 * | `...`   | as a target: takes on the source's fields      |
 */
export type Endpoint = string;

/** What is known about some library values. Everything that the analyzer knows of libraries is a list of these. */
export interface Row {
  api: ApiPath;
  /** The row holds only for calls whose first argument is this string, or matches; `''` stands for any other value. */
  event?: string | RegExp;
  /** The value has all the rows and members of this other one too. */
  is?: ApiPath;
  /** It is this constant. */
  value?: Primitive;
  /** It is what the running request keeps under this name: its `method`, or the `router` that it came in by. */
  ambient?: 'method' | 'router';
  /** The file in `stand-ins/` that does what it does: as a whole for a module, or else by its export of this name. */
  standIn?: string;
  /** All that comes from it keeps input and gives stored data, as a database's client does. */
  isStore?: true;
  /** A rule looks at its calls: those that are given input, or all. */
  watched?: 'with input' | 'always';
  /** The row says only what a call costs. Where the library's code is read, that is followed as well. */
  isBesideCode?: true;
  /** It turns this value into JSON, and so calls the `toJSON` of what is in it. */
  serialises?: Endpoint;
  /** The type of a call's result. */
  returns?: ApiPath;
  /**
   * `A -> B`: the value at A is also at B; A may be a type. `A ~> B`: B is computed from A.
   * A lone `1()` says that argument 1 gets called. An empty list says that input goes nowhere.
   */
  flows?: string[];
  /** The call makes a stream, and what is piped into that comes out here. */
  receives?: Endpoint[];
  /** What the flows do to input on its way; without flows, what the resulting stream does to its chunks. */
  effect?: EffectName;
  /** When callbacks run; at once, if not given. `pool` means after a task on the worker pool. */
  timing?: 'later' | 'pool';
  /** The call goes through this collection once, calling any callback for each item. */
  iterates?: Endpoint;
  /** What the call's result, or its not throwing, proves about its operands. */
  check?: CheckName;
  /** For a check of a signature: the message. */
  signed?: Endpoint;
  /** The call holds a value against a schema. */
  conforms?: Conformance;
  /** The call makes a middleware that refuses requests which do not fit: as `Registers.validates`. */
  validates?: Record<string, Endpoint>;
  /** That middleware leaves the request as it came, and does not put the schema's output in it. */
  keepsInput?: true;
  /** The validator goes on after a rule has failed, unless it is told otherwise. */
  runsEveryRule?: true;
  /** Where data from a file, a database or another server appears. */
  stored?: Endpoint[];
  /** What appears at `stored` is in fact the client's. */
  gives?: Input;
  /** What is stored there is another server's reply. To a client library, that is input like its arguments. */
  isReply?: true;
  registers?: Registers;
  /** It adds handlers in a way that rows cannot say, and that its module in frameworks/ does. */
  serves?: true;
  limit?: BodyLimit;
  input?: Input;
  /** It is there only for a client that has signed in, or with `session` its fields are. */
  identity?: 'user' | 'session';
  /** The call checks who the client is. */
  login?: Login;
  /** Objects of this type last for one request, so what is stored on them stays on its lifeline. */
  perRequest?: true;
  /** It is the path of the request's URL, from its root, so the route says how it starts. */
  isFullPath?: true;
  /** A request need not have one. */
  mayBeMissing?: true;
  /** Called with no error, it lets the request go on to the next handler. */
  continues?: true;
  /** It sends the reply, so a middleware that makes this call lets the request go no further. */
  answers?: true;
}

/** What a call does to input on its way. flow/effects.ts says what each means. */
export type EffectName =
  | 'text'
  | 'stringified'
  | 'number'
  | 'size'
  | 'capped'
  | 'sliced'
  | 'replaced'
  | 'split'
  | 'matched'
  | 'joined'
  | 'gathered'
  | 'parsed'
  | 'signedAndParsed'
  | 'gatheredAndParsed'
  | 'serialised'
  | 'decoded'
  | 'bytes'
  | 'percentEncoded'
  | 'escaped'
  | 'url'
  | 'legacyUrl'
  | 'pathNormalised'
  | 'pathJoined'
  | 'pathResolved'
  | 'pathRelative'
  | 'fileName'
  | 'safeFileName'
  | 'expanded'
  | 'unknown'
  | 'unknownOfObject'
  | 'digested'
  | 'hashed'
  | ContainerEffectName;

export type ContainerEffectName =
  | 'fileRead'
  | 'fileStreamed'
  | 'fileWritten'
  | 'fileMoved'
  | 'opened'
  | 'openedConfined'
  | 'entry'
  | 'entryContents'
  | 'gatheredUpToLimit'
  | 'formField'
  | 'formFileChunk'
  | 'formFileName'
  | 'formFile';

/** What a call's result proves about its operands. flow/checks.ts says what each means. */
export type CheckName =
  | 'includes'
  | 'position'
  | 'startsWith'
  | 'keyOfFirst'
  | 'regexTest'
  | 'regexMatch'
  | 'isAbsolute'
  | 'isInside'
  | 'isNumber'
  | 'isNaN'
  | 'isArray'
  | 'isIdentifier'
  | 'sameDigest'
  | 'signatureHolds'
  | 'passesRule'
  | AssertionName;

/** These hold once the call has come back. */
export type AssertionName = 'asserts' | 'throws' | 'assertsHarmless' | 'assertsSignature';

/** The call gives handlers to the router or server that is its receiver. Braces in an endpoint list alternatives. */
export interface Registers {
  /**
   * `middleware` runs before later routes under its path; a router among its handlers is mounted there.
   * `prefix` has no handlers: its path goes before all of the router's own.
   */
  kind: 'route' | 'middleware' | 'prefix' | 'message' | 'timer';
  /** The router is the call's result instead, as with `new Router({ prefix })`. */
  onResult?: true;
  /** Each object here, or in lists here, describes a route of its own, and is what `0` means in the other fields. */
  each?: Endpoint;
  /** `ALL`, `GET` and so on, or where the method is written. If not given, the called name is the method. */
  method?: string;
  /** Where the path or the event's name is written, if it is there. */
  path?: Endpoint;
  /** The event's name, where it is not written. */
  name?: string;
  /** The route's name may come first, and then the path is the next argument. */
  mayBeNamed?: true;
  handlers: Endpoint[];
  /** The types of a handler's parameters; `''` for one that carries nothing. */
  params: ApiPath[];
  /** The same for a handler with exactly one more parameter, which comes first and is an error. */
  takesErrors?: true;
  /** The type of `this`, for a handler that declares only the later parameters, as in Koa 1. */
  self?: ApiPath;
  /** Middleware that runs for all the router's routes, whether they were added before it or after. */
  first?: true;
  /** Where the name of a path's parameter is written, for middleware that runs only on the routes that have it. */
  forParameter?: Endpoint;
  /** It mounts only a router that nothing else mounts. */
  unlessMounted?: true;
  /** A handler's `this` is the router. */
  bindsRouter?: true;
  /** What the last handler returns is serialised as the reply. */
  replies?: true;
  /** A limit for this route alone. */
  limit?: BodyLimit;
  /** The schemas that requests must fit, by the dotted fields of the request; `''` for the value itself. */
  validates?: Record<string, Endpoint>;
  /** With this option set, a request that does not fit goes on all the same. */
  validatesUnless?: Endpoint;
  /** Those of its handlers that run before the schemas do. */
  beforeValidation?: Endpoint[];
  /** Middleware that runs only once a request has fitted its route's schemas. */
  afterValidation?: true;
}

export interface Login {
  /**
   * `user or throws` and `user or nothing` give the user. `session` gives an object with the user in it, if there is one.
   * `truth` is true for the right password. `middleware` makes a middleware that turns strangers away.
   */
  gives: 'user or throws' | 'user or nothing' | 'session' | 'truth' | 'middleware';
  /** The middleware lets strangers through where this option may have this value. */
  optionalIf?: [Endpoint, boolean];
}

export interface Conformance {
  data: Endpoint;
  schema: Endpoint;
  /** The fields of the result that show success, such as `success`, `!error` or `result` itself. If none, it throws. */
  passes?: string[];
  /** The field of the result that holds the data: whether it passed or not, or with `isOutputValid` only if it did. */
  output?: string;
  isOutputValid?: true;
}

/** The call makes a body parser or a server that refuses input past a size. */
export interface BodyLimit {
  /** How to name it: `express.json()`. */
  name: string;
  option?: Endpoint;
  /** When the option is not given. Without it, the limit holds only where it is written. */
  bytes?: number;
  /** The body is handed on unparsed where this option has one of these values. */
  unparsedIf?: { option: Endpoint; values: (string | boolean)[] };
  format?: InputSource['format'];
  /** The framework reads no body of a GET or a HEAD. */
  notOnGet?: true;
  /** What it limits, if not the whole body: a part of a form, the URL and headers, or each parameter of the path. */
  of?: 'files' | 'fields' | 'head' | 'params';
  /** It holds only where this option is set. */
  onlyIf?: Endpoint;
  /** It is for one more type of body, so it takes the place of no other limit. */
  isAdditional?: true;
}

/** The client writes this value, and all that is under it. */
export interface Input {
  part: InputPart;
  /** For a body or a message: the size where no `limit` applies. */
  bytes: number;
  /** How to name that size. */
  limitedBy: string;
  /**
   * `target`: a raw request target, which starts with `/` and is still percent-encoded. `fileName`: it has no slashes,
   * as a `filePath` may.
   * `savedUpload`: a path that the server chose, to a file that the client wrote. `size`: what the framework has
   * measured, which does no harm and may be checked.
   */
  shape?: 'target' | 'chunks' | 'fileName' | 'filePath' | 'savedUpload' | 'size';
  alphabet?: Alphabet;
  /** The framework reads no body of a GET or a HEAD. */
  notOnGet?: true;
  /** How a body is parsed, where no `limit` says. */
  format?: InputSource['format'];
}

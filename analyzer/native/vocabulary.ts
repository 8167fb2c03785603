/** What is known of the functions that add-ons call and do not define. */

/** Where the function to run in the pool stands among the arguments. */
export const QUEUES = new Map([
  ['napi_create_async_work', 3],
  ['uv_queue_work', 2],
]);
export const WORKER_CLASS = /Async\w*Worker/;
/** A thread of the add-on's own is neither the loop nor the pool. */
export const STARTS_A_THREAD = /^(?:j?thread|async|pthread_create|uv_thread_create|CreateThread)$/;
export const STANDARD_LOOP =
  /^(?:(?:stable_)?sort|r?find(?:_\w+)?|count(?:_if)?|search|transform|accumulate|for_each|reverse|unique|(?:any|all|none)_of|qsort|strstr)$/;

/** Node's and the language's own: constant, or as quick as a copy. */
export const QUICK_NAMESPACE =
  /^(?:Napi|Nan|v8|node|Buffer|String|Number|Boolean|Object|Array|Integer|Local|\w*Error)$/;
export const QUICK_CALL = new RegExp(
  [
    /^(?:__builtin_|napi_|NAPI_|NODE_API_|NAN_|uv_|mem(?:cpy|move|set|cmp|chr)|str(?:n?len|n?cmp|n?cpy|dup)|[mc]alloc|realloc|free$|assert|\w*printf)/,
    /^(?:\w+_cast|u?_?int\w*|size_t|double|float|bool|char|min|max|f?abs|sqrt|pow|floor|ceil|move|forward|to_string|to(?:lower|upper)|is[a-z]+|ato[il]|sto[ild])$/,
    /^(?:size|length|data|c_str|empty|c?begin|c?end|at|front|back|get|push_back|emplace_back|reserve|resize|append|assign|substr|clear|release|reset|string|vector|detach|join|lock|unlock)$/,
    /^(?:As|Cast|Is[A-Z]\w*|To[A-Z]?\w*|\w*Value|\w*Length|Data|Env|This|Holder|Get[A-Z]?\w*|Set|Has|From\w+|Check|Unwrap|Wrap|Throw\w*|Queue|Promise|Resolve|Reject|Call|SetError|SaveToPersistent|Undefined|Null|\w*Weak|Reset|Ref|Unref)$/,
    /^[A-Z\d_]*(?:CHECK|ASSERT|THROW|ARG|RETURN|STATUS|REQUIRE)[A-Z\d_]*$/,
  ]
    .map(({ source }) => source)
    .join('|'),
);

/** They come from the arguments' object, and hold nothing of the client's. */
export const NEVER_INPUT = /^(?:env|isolate|context|scope|status|argc|callback|cb|deferred)_?$/;
export const CONSTANT = /^(?:k?[A-Z]|nullptr$)/;

/** The helpers that TypeScript, Babel, SWC and esbuild emit. */
const { unknown } = require('model#Tools');

const same = (value) => value;
const withDefault = (module) => (module.__esModule ? module : { default: module });
const asNamespace = (module) => (module.__esModule ? module : Object.setPrototypeOf({ default: module }, module));
const param = (index, decorator) => (target, key) => decorator(target, key, index);

function inherit(child, parent) {
  Object.setPrototypeOf(child.prototype, parent.prototype);
  Object.setPrototypeOf(child, parent);
}

/** A generator runs to its end at once, and gets back what it yields. */
const finish = (generator) => generator.return().value;

function defineAll(target, descriptors = []) {
  for (const descriptor of descriptors) Object.defineProperty(target, descriptor.key, descriptor);
}

module.exports = {
  __importDefault: withDefault,
  _interopRequireDefault: withDefault,
  _interop_require_default: withDefault,
  __importStar: asNamespace,
  __toESM: asNamespace,
  _interopNamespace: asNamespace,
  _interopRequireWildcard: asNamespace,
  _interop_require_wildcard: asNamespace,
  __exportStar(module, exports) {
    for (const key of Object.keys(module))
      if (key !== 'default' && key !== '__esModule' && !Object.hasOwn(exports, key))
        Object.defineProperty(exports, key, { enumerable: true, get: () => module[key] });
  },
  __assign: Object.assign,
  _extends: Object.assign,
  _objectSpread: Object.assign,
  __rest(source, except) {
    const rest = { ...source };
    for (const key of except) delete rest[key];
    return rest;
  },
  __extends: inherit,
  _inherits: inherit,
  _inheritsLoose: inherit,
  _classCallCheck() {},
  _createClass(owner, methods, statics) {
    defineAll(owner.prototype, methods ?? []);
    defineAll(owner, statics);
    return owner;
  },
  _defineProperty(object, key, value) {
    object[key] = value;
    return object;
  },
  __awaiter: (self, args, _, body) => finish(body.apply(self, args)),
  __async: (self, args, body) => finish(body.apply(self, args)),
  _asyncToGenerator: (body) =>
    function (...args) {
      return finish(body.apply(this, args));
    },
  /** The body is a switch over its states, any of which may come next. */
  __generator(self, body) {
    let sent, result;
    while (unknown()) {
      const [operation, value] = body.call(self, { label: unknown(), trys: [], sent: () => sent });
      if (operation === 2) result = value;
      else if (operation !== 3) sent = value;
    }
    return { return: () => ({ value: result }), [Symbol.iterator]: () => [sent] };
  },
  __param: param,
  _ts_param: param,
  __decorateParam: param,
  __spreadArray: (to, from) => [...to, ...from],
  __spreadArrays: (...lists) => lists.flat(),
  _slicedToArray: same,
  _toConsumableArray: same,
  __read: same,
  __values: (items) => [...items],
  __classPrivateFieldGet: (receiver, state, kind, value) =>
    kind === 'm' ? value : kind === 'a' ? value.call(receiver) : value ? value.value : state.get(receiver),
  __classPrivateFieldSet(receiver, state, value, kind, holder) {
    if (kind === 'a') holder.call(receiver, value);
    else if (holder) holder.value = value;
    else state.set(receiver, value);
    return value;
  },
};

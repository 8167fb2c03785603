/** The helpers of `routes.ts`, which only build a tree of plain objects; and the context that loaders are given. */
const childrenIn = (options, children) => (Array.isArray(options) ? options : children);

const helpers = (folder) => ({
  route: (path, file, options, children) => ({ path, file: folder + file, children: childrenIn(options, children) }),
  index: (file) => ({ file: folder + file }),
  layout: (file, options, children) => ({ file: folder + file, children: childrenIn(options, children) }),
  prefix: (path, children) => [{ path, children }],
});

class RouterContextProvider {
  constructor(entries) {
    this.entries = new Map(entries);
  }

  get(context) {
    return this.entries.get(context) ?? context.defaultValue;
  }

  set(context, value) {
    this.entries.set(context, value);
  }
}

module.exports = {
  ...helpers(''),
  relative: (folder) => helpers(`${folder}/`),
  createContext: (defaultValue) => ({ defaultValue }),
  RouterContextProvider,
};

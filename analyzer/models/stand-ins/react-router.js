/** The helpers of `routes.ts`, which only build a tree of plain objects. */
const childrenIn = (options, children) => (Array.isArray(options) ? options : children);

const helpers = (folder) => ({
  route: (path, file, options, children) => ({ path, file: folder + file, children: childrenIn(options, children) }),
  index: (file) => ({ file: folder + file }),
  layout: (file, options, children) => ({ file: folder + file, children: childrenIn(options, children) }),
  prefix: (path, children) => [{ path, children }],
});

module.exports = { ...helpers(''), relative: (folder) => helpers(`${folder}/`) };

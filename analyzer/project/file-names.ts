export const SOURCE_FILE = /\.(?:[cm]?[jt]s|[jt]sx)$/;
export const DECLARATION_FILE = /\.d\.(?:\w+\.)?[cm]?ts$/;

/** A file or folder that is read only if an import leads there. */
export const isNeverEntered = (name: string): boolean =>
  /^(?:node_modules|bower_components|jspm_packages|\.(?!well-known$).*)$/.test(name);

export const isJson = (path: string): boolean => path.endsWith('.json');

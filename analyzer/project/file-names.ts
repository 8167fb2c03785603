export const SOURCE_FILE = /\.(?:[cm]?[jt]s|[jt]sx)$/;
export const DECLARATION_FILE = /\.d\.(?:\w+\.)?[cm]?ts$/;

export const isJson = (path: string): boolean => path.endsWith('.json');

/** Apart from the formats themselves, so that the command can list them without loading them. */
export const FORMATS = ['pretty', 'json', 'sarif', 'html', 'markdown', 'github', 'gitlab'] as const;

export type Format = (typeof FORMATS)[number];

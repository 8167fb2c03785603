/** What the advisory commands hand out: plain data, as `--format json` prints it. Fields are added, never removed. */

/** Each category's id, and its name for people. */
export const CATEGORIES = {
  redos: 'ReDoS',
  'denial-of-service': 'Other denial of service',
  'path-traversal': 'Path traversal',
  xss: 'Cross-site scripting',
  'command-injection': 'Command injection',
  'code-execution': 'Code execution',
  injection: 'SQL and other injection',
  'prototype-pollution': 'Prototype pollution',
  'malicious-package': 'Malicious package',
  ssrf: 'Server-side request forgery',
  csrf: 'Cross-site request forgery',
  'open-redirect': 'Open redirect',
  'access-control': 'Access control',
  'information-exposure': 'Information exposure',
  cryptography: 'Cryptography and transport',
  'input-validation': 'Input validation',
  other: 'Other',
} as const;

export type Category = keyof typeof CATEGORIES;

/** How a fault holds a handler: the first two hold the event loop, the others a worker of the pool. */
export const VECTORS = ['redos', 'cpu', 'file-read', 'file-write'] as const;
export type Vector = (typeof VECTORS)[number];

export const ADVISORY_SEVERITIES = ['low', 'medium', 'high', 'critical'] as const;
export type AdvisorySeverity = (typeof ADVISORY_SEVERITIES)[number];

export interface Evidence {
  field: 'id' | 'title' | 'details' | 'cwe';
  /** The advisory's own words. */
  quote: string;
}

export interface Classification {
  category: Category;
  ehp: boolean;
  vector: Vector | null;
  confidence: 'low' | 'medium' | 'high';
  evidence: Evidence[];
}

export interface Affected {
  package: string;
  /** An npm range, to be tested with `includePrerelease`; null when the advisory gives no versions. */
  range: string | null;
  /** Versions that the advisory names as fixed, lowest first. */
  fixes: string[];
}

export type SourceName = 'osv' | 'github' | 'security-wg' | 'npm-audit' | 'yarn-audit' | 'cve' | 'nvd';

interface Description {
  id: string;
  aliases: string[];
  title: string;
  url: string | null;
  /** As its source rates it. */
  severity: AdvisorySeverity | null;
  cwes: string[];
  published: string | null;
  modified: string | null;
  withdrawn: boolean;
  affected: Affected[];
  /** It is known to be about something other than an npm package. */
  otherEcosystem: boolean;
}

/** What one source says, in the same shape whatever its format. */
export interface SourceRecord extends Description {
  source: SourceName;
  details: string;
}

/** All the records that share an id, merged and classified. */
export interface Advisory extends Description, Classification {
  sources: SourceName[];
  /** What its text may mean as the faulty functions or regexes, and as the releases that repair them. */
  mentions: { names: string[]; fixes: string[] };
}

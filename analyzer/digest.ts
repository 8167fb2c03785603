import { hash } from 'node:crypto';

/** Short, for ids that people see. */
export const digest = (...parts: unknown[]): string => hash('sha256', JSON.stringify(parts)).slice(0, 16);

/** Long enough that nobody can make two texts agree. */
export const checksum = (text: string | Buffer): string => hash('sha256', text, 'base64url');

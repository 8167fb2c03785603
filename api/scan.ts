import type { Level, ScanResult } from '../analyzer/result.js';

export interface ScanOptions {
  targets?: string[];
  cwd?: string;
  minSeverity?: Level;
  cache?: boolean;
  deps?: boolean;
  storedSize?: number;
  onProgress?: (progress: { phase: string; done: number; total: number }) => void;
}

export interface Scan {
  result: ScanResult;
  root: string;
  sourceOf(file: string): string | undefined;
}

export const scan: (options: ScanOptions) => Promise<Scan> = () => Promise.reject(new Error('not built yet'));

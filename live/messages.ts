/** What passes between the calling thread and the thread that analyses a folder. */
import { NotificationType, RequestType } from 'vscode-languageserver';
import type { Consulted } from '../api/disk.js';
import type { ConfirmOptions, Level, Place, ScanResult, Progress } from '../api/index.js';
import type { Annotation } from '../reports/ci/annotation.js';
import type { FolderSettings } from './settings.js';

export interface ThreadData {
  /** A folder, or one file. */
  target: string;
  /** Shared, and raised by each edit: work for an earlier value is cancelled without a message. */
  generation: Int32Array;
  /** Shared, and raised by each request for fixes, to which a scan that only settles gives way. */
  interruptions: Int32Array;
}

export interface ScanRequest extends Pick<FolderSettings, 'flags' | 'terminal'> {
  generation: number;
  /** Set if it only settles a provisional report: the count of interruptions so far. */
  settlesAfter?: number;
  /** Since the last request: buffers, with no text if they were closed, and paths that changed on disk. */
  edits: Map<string, string | undefined>;
  changed: Set<string>;
}

/** A scan as the command would report it. Files are named from `root`. */
export interface FolderReport {
  kind: 'report';
  root: string;
  /** A whole scan is still to be made. */
  isProvisional?: boolean;
  /** The worst first. */
  annotations: Annotation[];
  /** Each file's, as JSON: cloning thousands of graphs would take as long as the scan, and most are never read. */
  lifelinesByFile: Map<string, string>;
  lifelineCount: number;
  coverage: ScanResult['coverage'];
  summary: string[];
  /** The whole report, if a terminal was given. */
  printed?: string;
  minConfidence: Level;
  confirming?: ConfirmOptions;
  /** The buffers that the scan read, which may lie outside the folder. */
  buffersRead: Set<string>;
  /** The text of each file whose lines JavaScript and editors count differently. */
  oddTexts: Map<string, string>;
}

/** Why there is no report. */
export interface Fault {
  kind: 'no-source' | 'input' | 'crash';
  message: string;
  /** The place to mend, with an absolute path. */
  at?: Pick<Place, 'file' | 'line'>;
}

/** `consulted` is for a caller with a terminal, which has no editor to watch the disk for it. */
export type Outcome = (FolderReport | Fault) & { consulted?: Consulted };

export interface FixRequest {
  generation: number;
  fingerprint: string;
}

export interface CheckedFix {
  title: string;
  isPreferred: boolean;
  /** Absolute. */
  path: string;
  /** The text that the offsets count in. */
  text: string;
  edits: { start: number; end: number; text: string }[];
}

/** Both give null if they were cancelled. */
export const SCAN = new RequestType<ScanRequest, Outcome | null, never>('scan');
export const FIXES = new RequestType<FixRequest, CheckedFix[] | null, never>('fixes');

export const PROGRESS = new NotificationType<Progress>('progress');
/** The findings so far, while new regexes are judged. */
export const EARLY = new NotificationType<{ generation: number; report: FolderReport }>('early');

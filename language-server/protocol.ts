/** What the server adds to the Language Server Protocol. The extension imports this file, and no other of the server's. */
import type { Location } from 'vscode-languageserver';

export const SOURCE = 'ehp-scan';
export const SETTINGS_SECTION = 'ehpScan';

export interface InitializationOptions {
  /** The user trusts the workspace, so its code may be run to confirm a finding. */
  trusted?: boolean;
  /** The client shows `STATUS` notifications, in place of the protocol's own progress and messages. */
  showsStatus?: boolean;
}

/** A notification with a `FolderStatus` for each folder. */
export const STATUS = 'ehp-scan/status';

export interface FolderStatus {
  uri: string;
  name: string;
  state: 'scanning' | 'ready' | 'idle' | 'failed';
  /** Rises whenever the folder's findings and lifelines may have changed. */
  revision: number;
  /** The findings are not those of a whole scan, which replace them after a pause in typing. */
  isProvisional?: boolean;
  progress?: { phase: string; done: number; total: number };
  /** Of the last scan that finished. */
  counts?: { findings: number; lifelines: number; files: number; gaps: number };
  /** Sentences: the outcome and what was understood, or why there is no outcome. */
  summary: string[];
}

/** A request for the `Row`s of the lifelines view, one for each folder. `{ waits: true }` lets scans finish first. */
export const LIFELINES = 'ehp-scan/lifelines';

export interface Row {
  /** Unique among its siblings, and the same after an edit. */
  id: string;
  kind: 'folder' | 'lifeline' | 'callback' | 'continuation' | 'pool-task' | 'finding';
  label: string;
  description: string;
  /** The worst at or under it. */
  severity?: 'low' | 'medium' | 'high';
  location?: Location;
  /** Set on a finding. */
  finding?: FindingId;
  children: Row[];
}

/** A diagnostic's `data`. */
export interface FindingId {
  folder: string;
  fingerprint: string;
}

export const COMMANDS = {
  /** Takes a `Location`. */
  reveal: 'ehp-scan.reveal',
  /** Takes a `FindingId`. */
  confirm: 'ehp-scan.confirm',
};

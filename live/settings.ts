import type { Choices } from '../api/choices.js';
import type { Terminal } from '../reports/pretty/terminal.js';

/** The command's flags, or an editor's settings that stand for them. They outrank the configuration. */
export type Flags = Partial<Choices> & { config?: string | false; cache?: boolean };

export interface FolderSettings {
  enable: boolean;
  /** The milliseconds between a change and its scan. */
  debounce: number;
  flags: Flags;
  /** If set, each report is also printed for this terminal. */
  terminal?: Terminal;
  /** What is wrong with the settings as the user wrote them. */
  mistake?: string;
}

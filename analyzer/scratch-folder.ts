import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { onExit } from 'signal-exit';

/** A temporary folder that does not outlive the process, even an interrupted one. */
export class ScratchFolder {
  // Registered first, so that there is no moment at which an interrupt would leave the folder behind.
  private readonly forget = onExit(() => this.removeNow());
  readonly path = realpathSync.native(mkdtempSync(join(tmpdir(), 'ehp-scan-')));

  async remove(): Promise<void> {
    this.removeNow();
    // An interrupt that came during synchronous work is still waiting, and would be lost with its listener.
    await setTimeout(1);
    this.forget();
  }

  private removeNow(): void {
    rmSync(this.path, { recursive: true, force: true, maxRetries: 3 });
  }
}

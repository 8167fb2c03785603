/** The process in which a corpus's packages are scanned. Each job has one, so it takes one thread. */
import { serveScans } from '../corpus/survey/child.js';

serveScans(async (path, cache) => {
  // Late, so that the watchdog is running before anything large is loaded.
  const { scan } = await import('../scheduler/scan.js');
  return (await scan({ targets: [{ path, origin: 'registry' }], config: false, cache, threads: 1 })).result;
});

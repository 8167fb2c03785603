import { z } from 'zod';
import { InputError } from '../../analyzer/errors.js';
import { bookmarkOf, DAY_MS, setBookmark, type SyncRun } from './run.js';
import { readJson, Service } from './service.js';

const LONGEST_WINDOW_MS = 120 * DAY_MS;

/** Allows for a clock here that is ahead of NVD's. */
const OVERLAP_MS = DAY_MS / 24;

const page = z.object({ totalResults: z.number(), vulnerabilities: z.array(z.unknown()) });

const iso = (time: number): string => new Date(time).toISOString();

export async function syncNvd(run: SyncRun): Promise<void> {
  const { env, wait } = run;
  const service = new Service({
    name: 'NVD',
    url: env.EHP_SCAN_NVD_URL || 'https://services.nvd.nist.gov/',
    secret: { header: 'apiKey', value: env.NVD_API_KEY },
    forbidsWhenBusy: true,
    pauseMs: 6000,
    wait,
  });
  const now = Date.now();
  const bookmark = bookmarkOf(run, 'nvd');
  if (bookmark === undefined) return importEverything(run, service, now);

  for (let start = Date.parse(bookmark) - OVERLAP_MS; start < now; start += LONGEST_WINDOW_MS) {
    const window = { lastModStartDate: iso(start), lastModEndDate: iso(Math.min(now, start + LONGEST_WINDOW_MS)) };
    await importPages(run, service, window);
    setBookmark(run, 'nvd', window.lastModEndDate);
  }
}

/** The first sync is well over a hundred slow pages, so it notes each one, and can be taken up again. */
async function importEverything(run: SyncRun, service: Service, now: number): Promise<void> {
  const [began = iso(now), index = '0'] = bookmarkOf(run, 'nvd:first')?.split(' ') ?? [];
  await importPages(run, service, {}, Number(index), (next) => setBookmark(run, 'nvd:first', `${began} ${next}`));
  setBookmark(run, 'nvd', began);
}

async function importPages(
  { store, importer, progress }: SyncRun,
  service: Service,
  filter: Record<string, string>,
  firstIndex = 0,
  onPage?: (nextIndex: number) => void,
): Promise<void> {
  for (let index = firstIndex, total = Infinity; index < total;) {
    const query = new URLSearchParams({ ...filter, resultsPerPage: '2000', startIndex: String(index) });
    const { bytes, value } = await service.get(`rest/json/cves/2.0?${query}`, readJson);
    const { data } = page.safeParse(value);
    if (!data) throw new InputError("NVD's reply is not a page of CVEs");
    total = data.totalResults;
    if (data.vulnerabilities.length === 0 && index < total) {
      throw new InputError(`NVD sent an empty page at ${index} of ${total} records: try again later`);
    }

    // NVD cannot be asked for one ecosystem.
    const file = { name: `NVD page at ${index}`, open: () => [bytes] };
    await importer.addFile(file, (record) => record.affected.length > 0 || store.knows(record.id));
    index += data.vulnerabilities.length;
    onPage?.(index);
    progress('Fetching from NVD', index, total);
  }
}

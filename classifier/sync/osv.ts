import { createWriteStream } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import pMap from 'p-map';
import { InputError } from '../../analyzer/errors.js';
import { ScratchFolder } from '../../analyzer/scratch-folder.js';
import { toInstant } from '../formats/fields.js';
import { filesInZip } from '../read/zip.js';
import { bookmarkOf, DAY_MS, setBookmark, type SyncRun } from './run.js';
import { NotFound, readJson, Service, type Reply } from './service.js';

const BUCKET = 'https://storage.googleapis.com/osv-vulnerabilities/';

/** Where a record moves when its withdrawal leaves it no ecosystem. */
const NO_ECOSYSTEM = encodeURIComponent('[EMPTY]');

/** A record can reach the bucket after others that were modified later. */
const OVERLAP_MS = 2 * DAY_MS;

/** Past this, the whole export is the quicker way. */
const MOST_SINGLE_RECORDS = 5000;

interface Change {
  folder: string;
  id: string;
  modified: string;
}

export async function syncOsv(run: SyncRun): Promise<void> {
  const { store, env, wait } = run;
  const service = new Service({ name: 'OSV', url: env.EHP_SCAN_OSV_URL || BUCKET, wait });
  const bookmark = bookmarkOf(run, 'osv');
  if (bookmark === undefined) return setBookmark(run, 'osv', await importExport(run, service));

  const since = new Date(Date.parse(bookmark) - OVERLAP_MS).toISOString();
  const isNews = ({ id, modified }: Change): boolean => modified > (store.modifiedAt(id, 'osv') ?? '');
  const listed = await changesIn(service, 'npm', since);
  const moved = await changesIn(service, NO_ECOSYSTEM, since).catch((error: unknown) => {
    if (error instanceof NotFound) return [];
    throw error;
  });

  const changes = listed.filter(isNews);
  const isBulk = changes.length > MOST_SINGLE_RECORDS;
  const newest = isBulk ? await importExport(run, service) : (listed[0]?.modified ?? '');
  const withdrawals = moved.filter((change) => store.knows(change.id) && isNews(change));
  await importEach(run, service, [...(isBulk ? [] : changes), ...withdrawals]);
  setBookmark(run, 'osv', newest > bookmark ? newest : bookmark);
}

/** Returns when its newest record was modified. */
async function importExport({ importer, progress }: SyncRun, service: Service): Promise<string> {
  const scratch = new ScratchFolder();
  const zip = join(scratch.path, 'all.zip');
  try {
    await service.get('npm/all.zip', (reply) => download(reply, zip, progress));
    let newest = '';
    let done = 0;
    for await (const { name, open, siblings } of filesInZip(zip)) {
      await importer.addFile({ name: `OSV npm/${name.slice(scratch.path.length + 1)}`, open }, ({ modified }) => {
        if (modified && modified > newest) newest = modified;
        return true;
      });
      progress('Importing from OSV', ++done, siblings);
    }
    // One record dated in the future must not hide every change until then.
    const now = new Date().toISOString();
    return newest > now ? now : newest;
  } finally {
    await scratch.remove();
  }
}

async function download(reply: Reply, file: string, progress: SyncRun['progress']): Promise<void> {
  const megabytes = (bytes: number): number => Math.ceil(bytes / 1e6);
  const total = megabytes(Number(reply.headers.get('content-length')));
  let received = 0;
  async function* counted(): AsyncGenerator<Buffer | string> {
    for await (const chunk of reply.body) {
      progress('Downloading from OSV (MB)', megabytes((received += chunk.length)), total);
      yield chunk;
    }
  }
  await pipeline(counted, createWriteStream(file)).catch((error: NodeJS.ErrnoException) => {
    throw error.code === 'ENOSPC' ? new InputError(`cannot write ${file}: the disk is full`) : error;
  });
}

/** The list is long and has the newest first, so only its head is read. */
function changesIn(service: Service, folder: string, since: string): Promise<Change[]> {
  return service.get(`${folder}/modified_id.csv`, async (reply) => {
    const changes: Change[] = [];
    const isPast = (row: string): boolean => {
      if (row.trim() === '') return false;
      const [time = '', id] = row.trim().split(',');
      const modified = toInstant(time);
      if (!modified || !id) throw new Error('its list of changes is not in the expected form');
      if (modified >= since) changes.push({ folder, id, modified });
      return modified < since;
    };
    let unfinished = '';
    for await (const chunk of reply.body) {
      const rows = (unfinished + String(chunk)).split('\n');
      unfinished = rows.pop() ?? '';
      if (rows.some(isPast)) return changes;
    }
    isPast(unfinished);
    return changes;
  });
}

async function importEach({ importer, progress }: SyncRun, service: Service, changes: Change[]): Promise<void> {
  let done = 0;
  const importOne = async ({ folder, id }: Change): Promise<void> => {
    const path = `${folder}/${encodeURIComponent(id)}.json`;
    const body = await service.get(path, readJson).catch((error: unknown) => {
      if (error instanceof NotFound) return error;
      throw error;
    });
    if (body instanceof NotFound)
      importer.skip({ file: `OSV ${path}`, line: null, reason: 'it is listed, but not there' });
    else await importer.addFile({ name: `OSV ${path}`, open: () => [body.bytes] });
    progress('Updating from OSV', ++done, changes.length);
  };
  // Every request in flight settles before a failure is passed on, and the database closed.
  const failures: unknown[] = [];
  await pMap(
    changes,
    (change) => (failures.length > 0 ? undefined : importOne(change).catch((error: unknown) => failures.push(error))),
    { concurrency: 8 },
  );
  if (failures.length > 0) throw failures[0];
}

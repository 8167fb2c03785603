import { z } from 'zod';
import { InputError } from '../../analyzer/errors.js';
import { instant } from '../formats/fields.js';
import { bookmarkOf, setBookmark, type SyncRun } from './run.js';
import { readJson, Service } from './service.js';

const page = z.array(z.object({ updated_at: instant }).catch({ updated_at: null }));

export async function syncGithub(run: SyncRun): Promise<void> {
  const { env, wait } = run;
  const service = new Service({
    name: 'GitHub',
    url: env.EHP_SCAN_GITHUB_URL || 'https://api.github.com/',
    headers: { accept: 'application/vnd.github+json', 'x-github-api-version': '2022-11-28' },
    secret: { header: 'authorization', prefix: 'Bearer ', value: env.GITHUB_TOKEN || env.GH_TOKEN },
    forbidsWhenBusy: true,
    wait,
  });
  await syncType(run, service, 'reviewed');
  // At 60 requests an hour, the malware notices would take days.
  if (service.hasSecret) await syncType(run, service, 'malware');
}

/** Oldest change first, so that a sync which is cut short goes on from its last page. */
async function syncType(run: SyncRun, service: Service, type: string): Promise<void> {
  const feed = `github:${type}`;
  const query = new URLSearchParams({ ecosystem: 'npm', type, per_page: '100', sort: 'updated', direction: 'asc' });
  const bookmark = bookmarkOf(run, feed);
  if (bookmark) query.set('modified', `>=${bookmark.replace(/\.\d+Z$/, 'Z')}`);

  const visited = new Set<string>();
  let done = 0;
  for (let next: string | undefined = `advisories?${query}`; next !== undefined;) {
    if (visited.has(next)) throw new InputError("GitHub's pages lead in a circle");
    visited.add(next);
    const { bytes, value, reply }: Awaited<ReturnType<typeof readJson>> = await service.get(next, readJson);
    const { data: records } = page.safeParse(value);
    if (!records) throw new InputError("GitHub's reply is not a list of advisories");

    await run.importer.addFile({ name: `GitHub page ${visited.size}`, open: () => [bytes] });
    const newest = records.findLast((record) => record.updated_at)?.updated_at;
    if (newest) setBookmark(run, feed, newest);
    run.progress(`Fetching from GitHub (${type})`, (done += records.length), 0);
    next = /<([^<>]+)>;\s*rel="next"/.exec(reply.headers.get('link') ?? '')?.[1];
  }
}

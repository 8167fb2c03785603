/** CVE JSON 5 and NVD 2.0. Both speak of products, so which of them are npm packages has to be worked out. */
import { z } from 'zod';
import type { Affected, SourceRecord } from '../advisory.js';
import { affecting, exclusiveEnds, joinByPackage, spanToRange, toRange } from '../ranges.js';
import { cwesIn, ghsaIn, instant, list, name, severity, text } from './fields.js';

const PACKAGE_NAME = /^(@[a-z0-9][\w.-]*\/)?[a-z0-9][a-z0-9_.-]*$/;
const ABOUT_JAVASCRIPT = /\b(npm|node\.?js|javascript|typescript)\b/i;

const bound = z.string().optional();
const translations = list(z.object({ lang: text, value: text }));
const english = translations.transform((all) => (all.find(({ lang }) => /^en/i.test(lang)) ?? all[0])?.value ?? '');

const product = z.object({
  product: text,
  packageName: text,
  collectionURL: text,
  defaultStatus: text,
  versions: list(z.object({ version: text, status: text, lessThan: bound, lessThanOrEqual: bound })),
});
type Product = z.output<typeof product>;

const isElsewhere = ({ collectionURL }: Product): boolean => collectionURL !== '' && !/npm/i.test(collectionURL);

/** The product "redis" is seldom the package "redis": a bare name counts only if the text speaks of JavaScript. */
function affectedProducts(products: Product[], description: string): Affected[] {
  return products.flatMap((each) => {
    const packageName = each.packageName || each.product;
    const onNpm = each.collectionURL ? !isElsewhere(each) : ABOUT_JAVASCRIPT.test(description);
    if (!onNpm || !PACKAGE_NAME.test(packageName)) return [];
    const ranges = each.versions.filter(({ status }) => status === 'affected').map(rangeOfVersions);
    if (each.versions.length === 0 && each.defaultStatus === 'affected') ranges.push('*');
    return [affecting(packageName, ranges, ranges.flatMap(exclusiveEnds))];
  });
}

function rangeOfVersions({ version, lessThan, lessThanOrEqual }: Product['versions'][number]): string | null {
  if (lessThan === undefined && lessThanOrEqual === undefined) return toRange(version);
  const closed = (end?: string): string | undefined => (end && !/^(\*|unspecified|n\/a)$/.test(end) ? end : undefined);
  // Some authorities repeat the end as the start when they mean "everything before".
  const from = version === lessThan ? undefined : closed(version);
  return spanToRange({ from, before: closed(lessThan), through: closed(lessThanOrEqual) });
}

const rating = z.object({ baseSeverity: severity }).optional();
const container = z.object({
  title: text,
  descriptions: english,
  rejectedReasons: english,
  affected: list(product),
  problemTypes: list(z.object({ descriptions: list(z.object({ cweId: text, description: text })) })),
  metrics: list(z.object({ cvssV4_0: rating, cvssV3_1: rating, cvssV3_0: rating })),
  source: z.object({ advisory: text }).optional().catch(undefined),
});

export const cve = z
  .object({
    cveMetadata: z.object({ cveId: name, state: text, datePublished: instant, dateUpdated: instant }),
    containers: z.object({ cna: container, adp: list(container) }),
  })
  .transform(({ cveMetadata: metadata, containers: { cna, adp } }): SourceRecord => {
    const problems = [cna, ...adp].flatMap((each) => each.problemTypes).flatMap((type) => type.descriptions);
    const [metric] = [cna, ...adp].flatMap((each) => each.metrics).flatMap((each) => Object.values(each));
    return {
      source: 'cve',
      id: metadata.cveId,
      aliases: ghsaIn(cna.source?.advisory ?? ''),
      title: cna.title,
      details: cna.descriptions || cna.rejectedReasons,
      url: null,
      severity: metric?.baseSeverity ?? null,
      cwes: cwesIn(problems.map((problem) => problem.cweId || problem.description)),
      published: metadata.datePublished,
      modified: metadata.dateUpdated,
      withdrawn: metadata.state === 'REJECTED',
      affected: joinByPackage(affectedProducts(cna.affected, cna.descriptions)),
      otherEcosystem: cna.affected.length > 0 && cna.affected.every(isElsewhere),
    };
  });

const cpeMatch = z.object({
  vulnerable: z.boolean().optional(),
  criteria: text,
  versionStartIncluding: bound,
  versionStartExcluding: bound,
  versionEndIncluding: bound,
  versionEndExcluding: bound,
});

/** `cpe:2.3:part:vendor:product:version:update:edition:language:sw_edition:target_sw:…`, with `\` as its escape. */
function affectedByCpe(match: z.output<typeof cpeMatch>): Affected[] {
  const fields = match.criteria.split(/(?<!\\):/).map((field) => field.replaceAll('\\', ''));
  const [, , , , packageName = '', version = '*', update = '*', , , , target] = fields;
  if (match.vulnerable === false || target !== 'node.js' || !PACKAGE_NAME.test(packageName)) return [];
  const isAny = (field: string): boolean => field === '*' || field === '-';
  const range = isAny(version)
    ? spanToRange({
        from: match.versionStartIncluding,
        after: match.versionStartExcluding,
        through: match.versionEndIncluding,
        before: match.versionEndExcluding,
      })
    : toRange(isAny(update) ? version : `${version}-${update}`);
  return [affecting(packageName, [range], [match.versionEndExcluding])];
}

const scores = list(z.object({ baseSeverity: severity, cvssData: rating }));

export const nvd = z
  .object({
    id: name,
    vulnStatus: text,
    published: instant,
    lastModified: instant,
    descriptions: english,
    weaknesses: list(z.object({ description: translations })),
    metrics: z
      .object({ cvssMetricV40: scores, cvssMetricV31: scores, cvssMetricV30: scores, cvssMetricV2: scores })
      .nullish(),
    configurations: list(z.object({ nodes: list(z.object({ cpeMatch: list(cpeMatch) })) })),
    affected: list(z.object({ affectedData: list(product) })),
  })
  .transform((record): SourceRecord => {
    const matches = record.configurations.flatMap(({ nodes }) => nodes).flatMap((node) => node.cpeMatch);
    const products = record.affected.flatMap((each) => each.affectedData);
    const affected =
      matches.length > 0 ? matches.flatMap(affectedByCpe) : affectedProducts(products, record.descriptions);
    const [score] = Object.values(record.metrics ?? {}).flat();
    return {
      source: 'nvd',
      id: record.id,
      aliases: [],
      title: '',
      details: record.descriptions,
      url: null,
      severity: score?.cvssData?.baseSeverity ?? score?.baseSeverity ?? null,
      cwes: cwesIn(record.weaknesses.flatMap(({ description }) => description.map(({ value }) => value))),
      published: record.published,
      modified: record.lastModified,
      withdrawn: record.vulnStatus === 'Rejected',
      affected: joinByPackage(affected),
      otherEcosystem: matches.length > 0 && affected.length === 0,
    };
  });

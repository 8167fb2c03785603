/** Gives an advisory its category, and says whether it lets one request hold a handler, from its words and CWEs. */
import type { Category, Classification, Evidence, Vector } from '../advisory.js';
import * as cues from './cues.js';
import { Reading, type Wording } from './reading.js';
import { MALWARE, TOPICS } from './topics.js';

/** Raise it with any change that can alter a verdict or a merge: databases then go over what they hold. */
export const CLASSIFIER_REVISION = '2';

const CATEGORY_OF: Record<Vector, Category> = {
  redos: 'redos',
  cpu: 'denial-of-service',
  'file-read': 'path-traversal',
  'file-write': 'path-traversal',
};

/** What a title of another kind takes off a vector. Whoever can run commands can also read files: that is an effect. */
const RIVALS: Partial<Record<Category, number>> = {
  'command-injection': 6,
  'prototype-pollution': 4,
  xss: 5,
  csrf: 2,
  'open-redirect': 2,
  ssrf: 2,
  injection: 4,
  'code-execution': 2,
  cryptography: 1,
};

const MOST_EVIDENCE = 3;

interface Weighed {
  score: number;
  evidence: Evidence[];
}

type Topical = Pick<Classification, 'category' | 'confidence' | 'evidence'>;

export function classify({ ids = [], ...wording }: Wording & { ids?: string[] }): Classification {
  const reading = new Reading(wording);
  const malware = malwareEvidence(ids, reading);
  if (malware) return { category: MALWARE.category, ehp: false, vector: null, confidence: 'high', evidence: [malware] };

  const topic = topicOf(reading);
  const [stall, path] = [weighStall(reading, topic), weighPath(reading)];
  const best = stall.score >= path.score ? stall : path;
  // A title that names both kinds means both.
  const isNamed = isIn('title', best) && best.score >= 2 * cues.THRESHOLD;
  // A title names the cause. A process that is said to hang does so whatever the cause is called.
  const isEffect = best === stall && weigh(reading, [cues.HUNG_PROCESS]).score > 0;
  const handicap = isIn('title', topic) && !isNamed && !isEffect ? (RIVALS[topic.category] ?? 0) : 0;
  const margin = best.score - handicap - cues.THRESHOLD;

  if (margin >= 0) {
    const confidence = margin >= 3 ? 'high' : margin >= 1 ? 'medium' : 'low';
    return {
      category: CATEGORY_OF[best.vector],
      ehp: true,
      vector: best.vector,
      confidence,
      evidence: distinct(best.evidence),
    };
  }
  const verdict = { category: topic.category, ehp: false, vector: null, confidence: topic.confidence };
  if (topic.category !== 'denial-of-service') return { ...verdict, evidence: topic.evidence };
  // A bare "denial of service" may well be a stall: only a word on how it fails settles it.
  const { evidence } = weigh(reading, cues.NO_STALL);
  const isSettled = evidence.length > 0 && margin < -1;
  return {
    ...verdict,
    confidence: isSettled ? topic.confidence : 'low',
    evidence: distinct([...topic.evidence, ...evidence]),
  };
}

function malwareEvidence(ids: string[], reading: Reading): Evidence | undefined {
  const id = ids.find((each) => each.startsWith('MAL-'));
  if (id) return { field: 'id', quote: id };
  const named = reading.inTitle(MALWARE.names) ?? reading.inCwes(MALWARE.cwes);
  // Ordinary faults speak of malicious code too, so the details count only under a title that names no other kind.
  if (named || TOPICS.some(({ names }) => reading.inTitle(names))) return named;
  return reading.inDetails(MALWARE.hints)?.evidence;
}

/** The title is believed first, then the CWEs, then whatever the details name first; after that, mere hints. */
function topicOf(reading: Reading): Topical {
  const firstTopic = (
    confidence: Topical['confidence'],
    find: (topic: (typeof TOPICS)[number]) => Evidence | undefined,
  ): Topical | undefined => {
    for (const topic of TOPICS) {
      const evidence = find(topic);
      if (evidence) return { category: topic.category, confidence, evidence: [evidence] };
    }
    return undefined;
  };
  const earliestMention = (confidence: Topical['confidence'], kind: 'names' | 'hints'): Topical | undefined => {
    const mentions = TOPICS.flatMap(({ category, [kind]: pattern }) => {
      const mention = pattern && reading.inDetails(pattern);
      return mention ? [{ category, ...mention }] : [];
    });
    const [first] = mentions.sort((a, b) => a.offset - b.offset);
    return first && { category: first.category, confidence, evidence: [first.evidence] };
  };
  return (
    firstTopic('high', ({ names }) => reading.inTitle(names)) ??
    firstTopic('medium', ({ cwes }) => reading.inCwes(cwes)) ??
    earliestMention('medium', 'names') ??
    firstTopic('low', ({ hints }) => hints && reading.inTitle(hints)) ??
    earliestMention('low', 'hints') ?? { category: 'other', confidence: 'low', evidence: [] }
  );
}

function weighStall(reading: Reading, topic: Topical): Weighed & { vector: Vector } {
  const regex = weigh(reading, cues.REDOS);
  const stall = weigh(reading, cues.STALL);
  const against = weigh(reading, cues.NO_STALL).score;
  const isDenial = Number(topic.category === 'denial-of-service');

  if (regex.score > cues.THRESHOLD) return { vector: 'redos', ...sum(regex, stall) };
  if (regex.score === 0) return { vector: 'cpu', score: stall.score + isDenial + against, evidence: stall.evidence };
  // A regex that is merely mentioned counts only where something is slow or denied.
  const { score, evidence } = sum(stall, regex);
  return { vector: 'redos', score: (isDenial ? score + isDenial : stall.score) + against, evidence };
}

function weighPath(reading: Reading): Weighed & { vector: Vector } {
  const path = weigh(reading, cues.CHOSEN_PATH);
  const read = weigh(reading, cues.READ);
  const write = weigh(reading, cues.WRITE);
  const opens = read.score > 0 || write.score > 0;
  const against = opens ? 0 : weigh(reading, cues.NO_OPEN).score;

  // A path that is both read and written counts as read, unless the title speaks of writing alone.
  const isWrite = opens
    ? read.score === 0 || (isIn('title', write) && !isIn('title', read))
    : weigh(reading, cues.WRITE_SETTING).score > weigh(reading, cues.READ_SETTING).score;
  const { score, evidence } = sum(path, isWrite ? write : read);
  return { vector: isWrite ? 'file-write' : 'file-read', score: score + against, evidence };
}

function weigh(reading: Reading, list: cues.Cue[]): Weighed {
  return sum(
    ...list.map(({ pattern, cwes = [], weights: [title, details, cwe = 0] }): Weighed => {
      const places = [
        { weight: title, evidence: pattern && reading.inTitle(pattern) },
        { weight: cwe, evidence: reading.inCwes(cwes) },
        { weight: details, evidence: pattern && reading.inDetails(pattern)?.evidence },
      ].filter((place) => place.evidence);
      const [heaviest] = places.sort((a, b) => Math.abs(b.weight) - Math.abs(a.weight));
      return { score: heaviest?.weight ?? 0, evidence: places.flatMap((place) => place.evidence ?? []) };
    }),
  );
}

function isIn(field: Evidence['field'], { evidence }: { evidence: Evidence[] }): boolean {
  return evidence.some((each) => each.field === field);
}

function sum(...parts: Weighed[]): Weighed {
  return {
    score: parts.reduce((total, part) => total + part.score, 0),
    evidence: parts.flatMap((part) => part.evidence),
  };
}

function distinct(evidence: Evidence[]): Evidence[] {
  return [...new Map(evidence.map((each) => [each.quote, each])).values()].slice(0, MOST_EVIDENCE);
}

/** Learns what a constant `replace` or regex test stops, by trying it on samples of each kind of harmful text. */
import { ABSOLUTE, CLIMBING, CODE, DOTS, ENCODED_DOTS, PATTERN, ROOTED_DOTS, SEGMENT } from './traits.js';
import type { Traits } from './traits.js';

interface Probe {
  trait: Traits;
  samples: string[];
  /** Whether a sample does its harm in this form. */
  harms: (text: string) => boolean;
}

const climbs = (text: string): boolean => /(?:^|\/)\.\.\//.test(text);

/** `....//` is what a single pass of removing `../` turns into `../`. */
const dotted = (start: string): string[] => [
  `${start}a/../../../x`,
  `${start}./../../x`,
  `${start}....//....//x`,
  `${start}..././..././x`,
];

const PROBES: Probe[] = [
  { trait: ABSOLUTE, samples: ['/dev/zero', '//dev/zero'], harms: (text) => /^\/+\w+\/\w/.test(text) },
  { trait: DOTS, samples: dotted(''), harms: climbs },
  { trait: ROOTED_DOTS, samples: dotted('/'), harms: climbs },
  { trait: CLIMBING, samples: ['../../../x'], harms: climbs },
  { trait: ENCODED_DOTS, samples: ['/%2e%2e%2fx'], harms: (text) => /%2e%2e%2f/i.test(text) },
  { trait: SEGMENT, samples: ['..'], harms: (text) => text === '..' },
  {
    trait: PATTERN,
    samples: ['(a+)+b', '(a*)*b', '(a{1,}){1,}b', 'a*a*a*a*b'],
    harms: (text) => /[^\\]\)[*+{]|(?:a\*){3}/.test(text),
  },
  { trait: CODE, samples: ['while(1);', '(f=>f(f))(f=>f(f))'], harms: (text) => /while\(1\)|=>f\(f\)/.test(text) },
];

/** The traits that no sample keeps through `transform`, which gives undefined for a sample that is turned away. */
export function traitsStoppedBy(transform: (sample: string) => string | undefined): Traits {
  const survives = ({ samples, harms }: Probe): boolean => samples.some((sample) => harms(transform(sample) ?? ''));
  return PROBES.reduce((stopped, probe) => (survives(probe) ? stopped : stopped | probe.trait), 0);
}

/** The traits that text cannot have if it is spelled with only the characters that `allows` accepts. */
export const traitsBeyond = (allows: (text: string) => boolean): Traits =>
  traitsStoppedBy((sample) => (allows(sample.replace(/[a-z]|(?<!%)\d/g, '')) ? sample : undefined));
